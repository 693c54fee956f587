# The R peers: Rscript peers.R NAME INPUT OUTPUT [SETTING]
given <- commandArgs(trailingOnly = TRUE)
source_path <- given[2]
target <- given[3]

peers <- list(
  diana = function() {
    tree <- as.hclust(cluster::diana(read.csv(source_path)))
    write.csv(data.frame(tree$merge, height = tree$height), target, row.names = FALSE)
  },
  # The columns are clustered, by average linkage on correlations.
  pvclust = function(repeats) {
    table <- read.csv(source_path, row.names = 1)
    found <- pvclust::pvclust(table, nboot = as.integer(repeats), quiet = TRUE)
    write.csv(data.frame(height = found$hclust$height, found$edges[c("au", "bp")]), target)
  },
  clusterboot = function(k) {
    found <- fpc::clusterboot(
      read.csv(source_path), B = 100, clustermethod = fpc::hclustCBI, k = as.integer(k),
      method = "ward.D2", scaling = FALSE, count = FALSE
    )
    write.csv(data.frame(size = tabulate(found$partition), stability = found$bootmean), target)
  },
  pheatmap = function(metadata) {
    pheatmap::pheatmap(
      as.matrix(read.csv(source_path)), scale = "column", clustering_method = "average",
      cutree_rows = 4, annotation_col = read.csv(metadata, row.names = 1), show_rownames = FALSE,
      filename = "theirs.png"
    )
  },
  # This is no peer. It saves the genes of pvclust's `lung` that have no missing value.
  lung = function() {
    data("lung", package = "pvclust", envir = environment())
    write.csv(na.omit(lung), target)
  }
)
invisible(do.call(peers[[given[1]]], as.list(given[-(1:3)])))
