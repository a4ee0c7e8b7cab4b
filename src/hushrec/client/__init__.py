"""The calling side: transport, pinned keys, and a device that ranks for itself."""
