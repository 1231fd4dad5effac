# Freezes R's answers for risk groups, paired contrasts and reviewers' measures. Run it from here:
#   Rscript papers.R
# It reads simulated.csv, from models.R, and writes papers.json.
suppressMessages({
  library(survival); library(cmprsk); library(riskRegression); library(rms); library(jsonlite)
})
d <- read.csv("simulated.csv")
d$group <- cut(d$a + d$age / 10, c(-Inf, 5.4, 6.6, Inf), labels = FALSE)
d$exact <- d$months + seq_len(nrow(d)) / 1000

gray <- function(time) cuminc(time, d$status, d$group)$Tests[1, "stat"]
curves <- summary(survfit(Surv(months, died) ~ group, d))$table
groups <- list(
  logrank = survdiff(Surv(months, died) ~ group, d)$chisq,
  gray_tied = gray(d$months), gray = gray(d$exact),
  pearson = unname(chisq.test(d$group, d$y, correct = FALSE)$statistic),
  medians = unname(curves[, c("median", "0.95LCL", "0.95UCL")]),
  ratios = unname(summary(coxph(Surv(months, died) ~ factor(group), d))$conf.int[, c(1, 3, 4)])
)

# Two models fitted to the first 250 patients, and compared on the other 150.
fit <- d[1:250, ]; test <- d[251:400, ]
contrasts <- function(score) {
  rows <- function(table, name) {
    table <- as.data.frame(table); table <- table[table$reference == "stage", ]
    data.frame(estimate = table[[name]], se = table$se)
  }
  list(auc = rows(score$AUC$contrasts, "delta.AUC"), brier = rows(score$Brier$contrasts, "delta.Brier"))
}
logistic <- list(stage = glm(y ~ stage, binomial, fit), full = glm(y ~ stage + age + log(psa), binomial, fit))
cox <- list(
  stage = coxph(Surv(exact, died) ~ stage, fit, x = TRUE),
  full = coxph(Surv(exact, died) ~ stage + age + log(psa), fit, x = TRUE)
)
paired <- list(
  binary = contrasts(Score(logistic, y ~ 1, test, null.model = FALSE)),
  survival = contrasts(Score(cox, Hist(exact, died) ~ 1, test, times = c(12, 36), null.model = FALSE))
)

risks <- lapply(logistic, predict, test, type = "response")
improved <- Hmisc::improveProb(risks$stage, risks$full, test$y)
tenths <- cut(risks$full, quantile(risks$full, 0:10 / 10), include.lowest = TRUE)
seen <- tapply(test$y, tenths, sum); expected <- tapply(risks$full, tenths, sum); size <- table(tenths)
reviewers <- list(
  nri = c(improved$nri, improved$se.nri), idi = c(improved$idi, improved$se.idi),
  hosmer_lemeshow = sum((seen - expected)^2 / (expected * (1 - expected / size))),
  vif = unname(rms::vif(lrm(y ~ age + psa + volume + cores, d, eps = 1e-10)))
)
write_json(list(groups = groups, paired = paired, reviewers = reviewers), "papers.json",
  digits = 12, auto_unbox = TRUE, pretty = TRUE, na = "null")
