# Arguments: folder. Answers: the hazard ratio per SD of each taxon that half of the rows hold.
source(file.path(Sys.getenv("DRIVERS"), "common.R"))
begin("survival")

rows <- read("metadata")
taxa <- read("table")
answer({
  fit <- function(taxon) coef(summary(coxph(Surv(start, stop, event) ~ scale(taxon), rows)))[1, ]
  fits <- suppressWarnings(sapply(taxa, fit))
  fits["exp(coef)", colMeans(taxa > 0) >= 0.5]
})
