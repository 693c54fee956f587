from hcluster_cli.dendrogram.cutting import cuts_at_counts, cuts_at_heights


def cut_at_count(tree, count):
    return cuts_at_counts(tree, [count])[0]


def cut_at_height(tree, height):
    return cuts_at_heights(tree, [height])[0]
