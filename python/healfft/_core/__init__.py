"""Descriptions, grids, plans and their cache."""
