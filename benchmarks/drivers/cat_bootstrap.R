# Arguments: folder, draws, taxa. Answers: R² without each taxon.
source(file.path(Sys.getenv("DRIVERS"), "common.R"))
run_cat("numBS", function(result) result[, 2])
