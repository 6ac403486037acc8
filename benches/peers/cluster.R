# Prints the seconds and the mean log-likelihood of mclust's default EEE fit.
# Arguments: a file of doubles in column order, the number of columns, and the number of components.
suppressPackageStartupMessages(library(mclust))
arguments <- commandArgs(trailingOnly = TRUE)
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
points <- matrix(values, ncol = as.integer(arguments[2]))
set.seed(0)
time <- system.time(
  fit <- Mclust(points, G = as.integer(arguments[3]), modelNames = "EEE", verbose = FALSE)
)
cat(time[["elapsed"]], sprintf("%.10f", fit$loglik / nrow(points)))
