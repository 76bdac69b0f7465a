"""From a stored bundle to its members: extract, carve, cut."""
