"""A file of distances: a square, a triangle, PHYLIP, a list of pairs or a condensed matrix."""
