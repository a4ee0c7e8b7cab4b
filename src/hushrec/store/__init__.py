"""What a party keeps: its folder, and its database on SQLite or PostgreSQL."""
