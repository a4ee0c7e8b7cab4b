"""One folder for each answer to: who may see a history? No mode imports another."""
