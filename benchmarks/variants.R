# Runs one algorithm of R's NMF from given factors. Usage: Rscript variants.R FOLDER NAME [ITERATIONS]
# Without ITERATIONS it stops by its own rule. Prints the seconds, and writes the factors.
suppressMessages(library(NMF))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
load_matrix <- function(name) t(unname(as.matrix(read.table(name))))
X <- load_matrix("X")
name <- arguments[2]
model <- if (name == "nsNMF") "NMFns" else "NMFstd"
start <- nmfModel(W = load_matrix("components"), H = load_matrix("weights"), model = model)

options <- list(X, start, name)
if (name == "ls-nmf") options$weight <- 1 / load_matrix("sigma")^2
if (length(arguments) > 2) {
  options$maxIter <- as.integer(arguments[3])
  if (!startsWith(name, "snmf")) options$.stop <- options$maxIter
  if (name == "lee") options$rescale <- FALSE  # which is no part of the published rule
}
took <- system.time(fit <- do.call(nmf, options))
write(basis(fit), "fitted components", ncolumns = nrow(X))
write(coef(fit), "fitted weights", ncolumns = nbasis(fit))
cat(took[["elapsed"]], "\n")
