"""A node as a server."""
