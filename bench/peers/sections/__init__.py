"""A module for each table. Its `steps(device, nside)` returns a function for each row, which fills that row."""
