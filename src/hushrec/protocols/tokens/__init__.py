"""Recommending by exchanging tokens, after Ollikainen (2019). docs/tokens.md describes it."""
