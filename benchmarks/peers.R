# Times R's NMF on a GCT file, in one process. Usage: Rscript peers.R FILE
suppressMessages(library(NMF))
arguments <- commandArgs(trailingOnly = TRUE)
X <- as.matrix(read.delim(arguments[1], skip = 2)[, -(1:2)])

for (k in 2:5) {
  took <- system.time(
    fit <- nmf(X, k, "brunet", nrun = 10, seed = 123456, .options = "-p", .pbackend = NA)
  )
  cat(k, took[["elapsed"]], deviance(fit), "\n")
}
