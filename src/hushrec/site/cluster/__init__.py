"""A party's own Dask cluster, and the work that it is given."""
