# Arguments: folder, permutations, covariates. Answers: F for each metric.
source(file.path(Sys.getenv("DRIVERS"), "common.R"))
begin("LDM")

permutations <- as.integer(arguments[2])
metadata <- with_residuals(arguments[-(1:2)])
model <- survival_formula(arguments[-(1:2)])
answer({
  fit <- permanovaFL(
    model,
    other.surv.resid = metadata$deviance, data = metadata,
    dist.method = c("bray", "jaccard"), binary = c(FALSE, TRUE), scale.otu.table = c(TRUE, FALSE),
    n.perm.max = permutations, n.rej.stop = permutations, seed = 1, n.cores = workers, verbose = FALSE
  )
  setNames(unlist(fit$F.statistics), c("braycurtis_martingale", "jaccard_martingale"))
})
