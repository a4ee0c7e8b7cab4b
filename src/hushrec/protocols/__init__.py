"""Parties and their messages, with no SQL or HTTP."""
