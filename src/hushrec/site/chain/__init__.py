"""Reaching an Ethereum chain. Every module here needs the extra `chain`."""
