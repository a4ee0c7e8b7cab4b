"""Splits, and measures of quality and of leaks. This layer knows no mode."""
