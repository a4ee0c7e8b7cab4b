"""Differential privacy: the noise, its calibration and the budget."""
