# Freezes metafor's results on simulated tables of studies.
# Run in this folder: Rscript meta.R
suppressMessages(library(metafor))
set.seed(20)

simulate <- function(k, tau, tied = FALSE) {
  se <- round(runif(k, 0.05, 0.45), if (tied) 1 else 6)
  y <- round(rnorm(k, 1, sqrt(tau^2 + se^2)), 6)
  if (tied) { y[2:3] <- y[1]; se[2:3] <- se[1] }
  list(y = y, se = se)
}

tables <- list(
  two = simulate(2, 0.6), three = simulate(3, 0.4), homogeneous = simulate(6, 0),
  typical = simulate(12, 0.3), wide = simulate(25, 1), many = simulate(70, 0.15),
  tied = simulate(14, 0.3, tied = TRUE),
  agreeing = list(y = c(1, 1.01, 0.99, 1.02), se = c(0.2, 0.3, 0.25, 0.15))
)

control <- list(threshold = 1e-12, maxiter = 10000, stepadj = 0.5)
summarise <- function(fit) {
  new <- if (fit$k > 2 && fit$method != "FE") predict(fit, pi.type = "Riley")
  list(mean = fit$b[[1]], se = fit$se, lower = fit$ci.lb, upper = fit$ci.ub, p = fit$pval,
       tau2 = fit$tau2, i2 = fit$I2, q = fit$QE, q_p = fit$QEp,
       weights = unname(weights(fit)) / 100, prediction = as.numeric(c(new$pi.lb, new$pi.ub)),
       without = if (fit$k > 2) leave1out(fit)$estimate else numeric())
}

results <- lapply(tables, function(table) {
  fit <- function(...) rma(yi = table$y, sei = table$se, control = control, ...)
  table$fixed <- summarise(fit(method = "FE"))
  table$dl <- summarise(fit(method = "DL"))
  table$reml <- summarise(fit(method = "REML"))
  table$hartung_knapp <- summarise(fit(method = "REML", test = "knha"))
  if (length(table$y) > 2) {
    begg <- suppressWarnings(ranktest(table$y, sei = table$se))
    egger <- regtest(table$y, sei = table$se, model = "lm")
    table$begg <- c(begg$tau[[1]], begg$pval)
    table$egger <- c(coef(egger$fit)[[2]], egger$pval)
  }
  table
})

jsonlite::write_json(list(metafor = as.character(packageVersion("metafor")), tables = results),
                     "meta.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
