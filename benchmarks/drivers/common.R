# What the R drivers share. The protocol is described in ../peers.py.

arguments <- commandArgs(trailingOnly = TRUE)
workers <- as.integer(Sys.getenv("WORKERS"))

# Load the peer. Without arguments, print its version and stop there.
begin <- function(package) {
  suppressMessages(library(package, character.only = TRUE))
  if (length(arguments) == 0) {
    cat(package, " ", format(packageVersion(package)), " on R ", format(getRversion()), "\n", sep = "")
    quit()
  }
  setwd(arguments[1])
}

read <- function(name) read.delim(paste0(name, ".tsv"), row.names = 1, check.names = FALSE)

# R evaluates an argument when it is first used, so this times the expression given.
answer <- function(statistics) {
  seconds <- system.time(statistics)[["elapsed"]]
  write.table(c(seconds = seconds, statistics), "answers.tsv", sep = "\t", quote = FALSE, col.names = FALSE)
}

# The CAT authors' example. `count` is this revision's name for the number of resamples, and
# `pick` takes a number per taxon from what it returns.
run_cat <- function(count, pick) {
  stopifnot(count %in% names(formals(CATMicrobiome::CAT)))
  begin("CATMicrobiome")
  taxa <- arguments[-(1:2)]
  tree <- ape::read.tree("tree.nwk")
  tree$tip.label <- gsub("'", "", tree$tip.label) # ape keeps Newick's quotes
  inputs <- list(
    taxa, as.data.frame(t(read("table"))), read("taxonomy"),
    metric = "Weighted UniFrac", metaData = read("metadata"), outcomeVar = "response",
    tree = tree, parallel = TRUE, nCore = workers
  )
  inputs[[count]] <- as.integer(arguments[2])
  answer(setNames(pick(do.call(CAT, inputs)), taxa))
}

# The metadata, with the residuals of the Cox model on the covariates named.
with_residuals <- function(covariates) {
  metadata <- read("metadata")
  cox <- survival::coxph(reformulate(covariates, quote(survival::Surv(time, event))), metadata, model = TRUE)
  cbind(metadata, martingale = resid(cox, "martingale"), deviance = resid(cox, "deviance"))
}

# LDM looks the table up by its name, in the global environment.
survival_formula <- function(covariates) {
  assign("counts", as.matrix(read("table")), globalenv())
  as.formula(sprintf("counts | (%s) ~ martingale", paste(covariates, collapse = " + ")), globalenv())
}
