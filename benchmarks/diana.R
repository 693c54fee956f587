# The R peer: Rscript diana.R INPUT OUTPUT
paths <- commandArgs(trailingOnly = TRUE)
tree <- as.hclust(cluster::diana(read.csv(paths[1])))
write.csv(data.frame(tree$merge, height = tree$height), paths[2], row.names = FALSE)
