"""The tree, and what is read off it: cuts, leaf order and scores."""
