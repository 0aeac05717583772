# What a biologist would run in R. Usage: Rscript consensus_script.R COUNTS.csv FOLDER
arguments <- commandArgs(trailingOnly = TRUE)
counts <- as.matrix(read.csv(arguments[1], row.names = 1))
logs <- log2(1 + 1e6 * sweep(counts, 2, colSums(counts), "/"))
variable <- logs[order(-apply(logs, 1, mad))[1:2000], ]
centred <- sweep(variable, 1, apply(variable, 1, median))
runs <- ConsensusClusterPlus::ConsensusClusterPlus(
  centred, maxK = 10, reps = 100, clusterAlg = "hc", distance = "pearson", seed = 1,
  title = arguments[2], plot = "pdf"
)
write.csv(sapply(runs[-1], `[[`, "consensusClass"), file.path(arguments[2], "groups.csv"))
