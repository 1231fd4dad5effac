# Prints rms's optimism-corrected C for a table and a formula: Rscript corrected.R FILE FORMULA
suppressMessages(library(rms))
given <- commandArgs(TRUE)
fitter <- if (startsWith(given[2], "Surv")) cph else lrm
fit <- fitter(as.formula(given[2]), read.csv(given[1]), x = TRUE, y = TRUE)
set.seed(1)
cat(validate(fit, B = 200)["Dxy", "index.corrected"] / 2 + 0.5)
