"""Cohorts and neighbours: what a site hands to a device, and what the device does with it."""
