"""Splits and quality measures. This layer is handed a trainer and knows no mode."""
