# Freezes pmsampsize's sizes on a grid. Run in this folder: Rscript sample_size.R
library(pmsampsize)

sizes <- function(grid, type) {
  lapply(seq_len(nrow(grid)), function(row) {
    given <- as.list(grid[row, ])
    capture.output(fit <- do.call(pmsampsize, c(type = type, given)))
    list(given = given, criteria = unname(fit$results_table[1:3, 1]), patients = fit$sample_size)
  })
}
grid <- function(...) expand.grid(..., KEEP.OUT.ATTRS = FALSE)

cases <- list(
  version = as.character(packageVersion("pmsampsize")),
  binary = c(
    sizes(grid(csrsquared = c(0.02, 0.08, 0.15), parameters = c(2, 10, 40),
               prevalence = c(0.03, 0.174, 0.5, 0.8), shrinkage = c(0.9, 0.95)), "b"),
    sizes(grid(nagrsquared = c(0.15, 0.5), parameters = 20, prevalence = c(0.03, 0.174, 0.5)), "b")
  ),
  survival = c(
    sizes(grid(csrsquared = c(0.02, 0.051, 0.12), parameters = c(2, 10, 40),
               rate = c(0.01, 0.065, 0.15), meanfup = c(2.07, 5), timepoint = 2), "s"),
    sizes(grid(nagrsquared = c(0.15, 0.5), parameters = 20, rate = c(0.01, 0.065),
               meanfup = 2.07, timepoint = 5), "s")
  ),
  from_c = sizes(grid(cstatistic = c(0.65, 0.75, 0.89, 0.96), parameters = 24,
                      prevalence = c(0.05, 0.174, 0.5)), "b")
)

# A Cox model's C and R² in a large simulated cohort: normal log hazard, exponential censoring.
set.seed(1)
cases$cox <- lapply(list(c(-2, 0.5), c(-1.5, 1.2), c(1, 0.8), c(-3, 3)), function(shape) {
  rows <- 1e6
  score <- rnorm(rows, shape[1], shape[2])
  event <- rexp(rows, exp(score))
  censoring <- rexp(rows)
  # Ranks keep tiny times from being merged as ties.
  outcome <- survival::Surv(rank(pmin(event, censoring)), event < censoring)
  fit <- survival::coxph(outcome ~ score, timefix = FALSE)
  list(event_share = mean(event < censoring), c = unname(fit$concordance["concordance"]),
       r2 = 1 - exp(-2 * diff(fit$loglik) / rows))
})
jsonlite::write_json(cases, "sample_size.json", auto_unbox = TRUE, digits = NA)
