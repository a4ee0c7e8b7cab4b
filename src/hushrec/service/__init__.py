"""Assembles a party into a server."""
