"""The tokens mode: vendors count which tokens meet at each item, and people carry their own."""
