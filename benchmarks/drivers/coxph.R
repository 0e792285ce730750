# Arguments: folder. Answers: the hazard ratio per SD of each taxon that half of the rows hold.
source(file.path(Sys.getenv("DRIVERS"), "common.R"))
begin("survival")

rows <- transform(read("metadata"), taken = start) # our model adjusts for the time of sampling too
taxa <- read("table")
answer({
  fit <- function(taxon) coef(summary(coxph(Surv(start, stop, event) ~ scale(taxon) + taken, rows)))[1, ]
  fits <- suppressWarnings(sapply(taxa, fit))
  fits["exp(coef)", colMeans(taxa > 0) >= 0.5]
})
