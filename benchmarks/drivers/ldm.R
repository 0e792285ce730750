# Arguments: folder, permutations (0 for the default stopping), covariates. Answers: community F.
source(file.path(Sys.getenv("DRIVERS"), "common.R"))
begin("LDM")

permutations <- as.integer(arguments[2])
metadata <- with_residuals(arguments[-(1:2)])
model <- survival_formula(arguments[-(1:2)])
answer({
  fit <- ldm(
    model,
    other.surv.resid = metadata$deviance, data = metadata, test.omni3 = TRUE,
    n.perm.max = if (permutations > 0) permutations, seed = 1, n.cores = workers, verbose = FALSE
  )
  c(relative_martingale = fit$F.global.freq, arcsine_martingale = fit$F.global.tran)
})
