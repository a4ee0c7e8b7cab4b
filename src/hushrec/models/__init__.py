"""Models, the one ranking function and the model file."""
