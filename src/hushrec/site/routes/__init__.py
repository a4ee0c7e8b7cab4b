"""The HTTP routes that do not depend on the mode."""
