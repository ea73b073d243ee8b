"""Array libraries, masks, and the arrays of one call."""
