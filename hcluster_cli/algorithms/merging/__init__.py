"""Merging the closest clusters, whatever "closest" means. AGNES and CURE share it."""
