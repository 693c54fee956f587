"""The clustering methods: arrays in, a Dendrogram out."""
