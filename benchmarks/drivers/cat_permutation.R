# Arguments: folder, shuffles, taxa. Answers: each taxon's p-value.
source(file.path(Sys.getenv("DRIVERS"), "common.R"))
run_cat("numPerm", unlist)
