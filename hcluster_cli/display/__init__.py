"""What people look at: the summary, progress, the text dendrogram and figures."""
