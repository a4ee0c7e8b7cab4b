"""Protected tables, click prediction and loyalty."""
