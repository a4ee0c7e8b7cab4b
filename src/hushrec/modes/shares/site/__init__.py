"""A site's part in rounds, and the publishing of models trained elsewhere."""
