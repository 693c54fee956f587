"""Merging the closest clusters, whatever "closest" means. AGNES and CURE share it.

`drivers.py` decides the order of the merges, and `slots.py` holds each cluster's nearest neighbour.
A back end, which is a subclass of `Clusters`, finds neighbours and updates its own distances.
"""
