"""What a site does in every mode: keys, catalog, tickets, the budget and the served model."""
