"""Events, histories and the catalog, and the files that they come from."""
