"""Ranking on the device, from what the consent store allows out."""
