"""Two servers that do not collude answer members who are offline, and see no profile."""
