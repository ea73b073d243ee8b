"""install(), and the packages that it stands in for."""
