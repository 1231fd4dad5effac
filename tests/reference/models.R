# Freezes R's answers for fits, selection and metrics. Run it from this folder:
#   Rscript models.R
# It writes simulated.csv (simulated patients), asah.csv and models.json.
suppressMessages({
  library(survival); library(rms); library(glmnet); library(pROC); library(cmprsk)
  library(riskRegression); library(logistf); library(mice); library(jsonlite)
})
set.seed(20)
n <- 400
d <- data.frame(
  age = round(rnorm(n, 60, 10)), psa = round(rlnorm(n, 1.8, 0.7), 2),
  nodes = rbinom(n, 1, 0.6) * rpois(n, 6), volume = round(rgamma(n, 6, 1 / 8)) + 5,
  cores = sample(10:16, n, TRUE), stage = sample(c("I", "II", "III", "IV"), n, TRUE, 4:1),
  sex = sample(c("female", "male"), n, TRUE),
  a = round(rnorm(n), 3), b = round(rnorm(n), 3), c = round(rnorm(n), 3)
)
score <- with(d, 0.03 * (age - 60) + 0.5 * log(psa / 6) + 0.4 * (match(stage, sort(unique(stage))) - 2) +
  0.3 * (sex == "male") + 0.25 * a)
d$y <- rbinom(n, 1, plogis(score - 0.7))
failure <- rexp(n, exp(score) / 40); other <- rexp(n, 1 / 70); end <- runif(n, 5, 90)
d$months <- ceiling(pmin(failure, other, end))
d$status <- ifelse(end < pmin(failure, other), 0, ifelse(failure < other, 1, 2))
d$died <- as.integer(d$status == 1)
d$marker <- ifelse(runif(n) < plogis(-1.2 + 0.8 * d$y + 0.04 * (d$age - 60)), NA, round(log(d$psa), 3))
d$grade <- ifelse(runif(n) < 0.15, NA, d$stage)
write.csv(d, "simulated.csv", row.names = FALSE, quote = FALSE, na = "")
d$stage <- factor(d$stage); d$sex <- factor(d$sex); d$grade <- factor(d$grade)
new <- d[1:6, ]
out <- list()
estimates <- function(fit) list(estimate = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))))
tight <- glm.control(1e-14, 100)

# Knots.
shapes <- list(age = d$age, psa = d$psa, nodes = d$nodes, few = d$psa[1:60], capped = pmin(d$age, 70))
out$knots <- lapply(shapes, function(x) lapply(3:5, function(k) rcspline.eval(x, nk = k, knots.only = TRUE)))

# Logistic regression.
right <- "rcs(age, 4) + log(psa) + stage + I(volume / cores) + cut(nodes, c(-Inf, 0, 6, Inf)) + poly(a, 2, raw = TRUE) + sex * b"
fit <- glm(as.formula(paste("y ~", right)), binomial, d, control = tight)
link <- predict(fit, se.fit = TRUE)
out$logistic <- c(estimates(fit), list(
  risk = unname(fitted(fit)[1:6]), lower = unname(plogis(link$fit - qnorm(0.975) * link$se.fit)[1:6]),
  auc = as.numeric(ci.auc(roc(d$y, fitted(fit), direction = "<", quiet = TRUE)))
))
plain <- lrm(y ~ rcs(age, 4) * sex + stage, d, eps = 1e-12)
out$anova <- list(rows = rownames(anova(plain)), chi_square = unname(anova(plain)[, 1]), df = unname(anova(plain)[, 2]),
  r2 = unname(plain$stats["R2"]), brier = unname(plain$stats["Brier"]))
dist <- datadist(d); options(datadist = "dist")
curved <- summary(lrm(y ~ rcs(age, 4) + stage, d, eps = 1e-12), age = c(53, 67), stage = "I")
out$contrast <- unname(curved[2, c("Effect", "Lower 0.95", "Upper 0.95")])
options(datadist = NULL)
separated <- transform(d, y = ifelse(stage == "IV", 1, y))
firth <- flic(logistf(y ~ age + stage, separated, pl = FALSE, control = logistf.control(maxit = 200, xconv = 1e-10, gconv = 1e-10)))
out$firth <- unname(coef(firth))

# Given risks.
risk <- plogis(1.3 * score - 0.4)
curve <- roc(d$y, risk, direction = "<", quiet = TRUE)
line <- glm(d$y ~ qlogis(risk), binomial, control = tight)
level <- glm(d$y ~ offset(qlogis(risk)), binomial, control = tight)
smooth <- fitted(glm(d$y ~ rcs(qlogis(risk), quantile(qlogis(risk), c(0.05, 0.35, 0.65, 0.95))), binomial, control = tight))
out$given <- list(risk = risk, score = score, slope = lapply(estimates(line), `[`, 2), citl = estimates(level),
  ici = mean(abs(smooth - risk)), youden = unlist(coords(curve, "best")),
  sensitivity = binom.test(sum(risk > 0.3 & d$y), sum(d$y))$conf.int,
  npv = binom.test(sum(risk <= 0.3 & !d$y), sum(risk <= 0.3))$conf.int)
data(aSAH)
write.csv(data.frame(poor = as.integer(aSAH$outcome == "Poor"), wfns = as.integer(aSAH$wfns), s100b = aSAH$s100b),
  "asah.csv", row.names = FALSE)

# Cox regression.
exact <- coxph.control(eps = 1e-11, iter.max = 100)
fit <- coxph(as.formula(paste("Surv(months, died) ~", right)), d, control = exact)
out$cox <- estimates(fit)
fit <- coxph(Surv(months, died) ~ age + log(psa) + stage + sex, d, control = exact, x = TRUE)
curves <- summary(survfit(fit, new, conf.type = "log-log"), times = c(12, 36))
harrell <- concordance(fit); uno <- concordance(fit, timewt = "n/G2", ymax = 36)
zph <- cox.zph(fit)$table
out$cox_risks <- list(risk = 1 - unname(curves$surv), lower = 1 - unname(curves$upper), upper = 1 - unname(curves$lower),
  harrell = c(harrell$concordance, sqrt(harrell$var)), uno = c(uno$concordance, sqrt(uno$var)),
  zph = unname(zph[, "chisq"]), zph_df = unname(zph[, "df"]), r2 = unname(cph(Surv(months, died) ~ age + log(psa) + stage + sex, d, eps = 1e-12)$stats["R2"]))
timed <- 1 - exp(-0.6 * exp(score))
scored <- function(formula) {
  found <- Score(list(one = timed, two = plogis(d$a)), formula, d, times = 30.5, cause = 1, null.model = FALSE)
  list(auc = found$AUC$score$AUC[1], auc_se = found$AUC$score$se[1], brier = found$Brier$score$Brier[1],
    brier_se = found$Brier$score$se[1], gap = found$AUC$contrasts$delta.AUC, gap_se = found$AUC$contrasts$se)
}
out$timed <- list(risk = timed, survival = scored(Hist(months, died) ~ 1), competing = scored(Hist(months, status) ~ 1))
km <- summary(survfit(Surv(months, died) ~ 1, d), times = 30.5)
aj <- summary(survfit(Surv(months, factor(status)) ~ 1, d), times = 30.5)
out$observed <- list(survival = c(1 - km$surv, km$std.err), competing = c(aj$pstate[2], aj$std.err[2]),
  follow_up = unname(quantile(survfit(Surv(months, died == 0) ~ 1, d), 0.5)$quantile))

# Fine and Gray. crr has Breslow's ties, so it gets times without any; finegray has Efron's.
x <- model.matrix(~ age + log(psa) + stage + sex, d)[, -1]
fit <- crr(d$months + seq_len(n) / 1000, d$status, x, gtol = 1e-12, maxiter = 100)
incidence <- predict(fit, x[1:6, ])
out$fine_gray <- list(estimate = unname(fit$coef), se = sqrt(diag(fit$var)),
  risk = unname(incidence[findInterval(c(12, 36), incidence[, 1]), -1]))
expanded <- finegray(Surv(months, factor(status)) ~ ., cbind(id = 1:n, d[c("months", "status", "age", "psa", "stage", "sex")]), etype = "1")
fit <- coxph(Surv(fgstart, fgstop, fgstatus) ~ age + log(psa) + stage + sex, expanded, weights = fgwt, cluster = id, control = exact)
out$fine_gray_tied <- c(estimates(fit), list(
  risk = 1 - unname(summary(survfit(fit, new, se.fit = FALSE), times = c(12, 36))$surv)))

# Selection.
candidates <- "age + log(psa) + nodes + volume + stage + sex + a + b + c + sex:a"
chosen <- function(fit) attr(terms(fit), "term.labels")
searches <- function(left, fitter, size) {
  full <- fitter(as.formula(paste(left, "~", candidates))); empty <- fitter(as.formula(paste(left, "~ 1")))
  list(backward_aic = chosen(step(full, direction = "backward", trace = 0)),
    backward_bic = chosen(step(full, direction = "backward", k = log(size), trace = 0)),
    forward_aic = chosen(step(empty, formula(full), direction = "forward", trace = 0)),
    forward_bic = chosen(step(empty, formula(full), direction = "forward", k = log(size), trace = 0)))
}
out$step <- list(
  binary = searches("y", function(f) eval(bquote(glm(.(f), binomial, d))), n),
  survival = searches("Surv(months, died)", function(f) eval(bquote(coxph(.(f), d))), sum(d$died)))
x <- as.matrix(d[c("age", "psa", "nodes", "volume", "a", "b", "c")])
penalties <- c(0.06, 0.02, 0.004)
lasso <- function(y, ...) unname(t(as.matrix(coef(glmnet(x, y, lambda = penalties, control = list(thresh = 1e-16), ...)))))
folds <- rep(1:10, n / 10)
tuned <- cv.glmnet(x, d$y, family = "binomial", foldid = folds)
out$lasso <- list(penalties = penalties, binary = lasso(d$y, family = "binomial"),
  survival = lasso(Surv(d$months, d$died), family = "cox", cox.ties = "efron"),
  kept = lasso(d$y, family = "binomial", penalty.factor = c(1, 1, 1, 1, 1, 1, 0)),
  path = tuned$lambda, deviance = tuned$cvm, se = tuned$cvsd, min = tuned$lambda.min, one_se = tuned$lambda.1se)

# Optimism. validate() draws its rows with sample(), so the same seed gives the same rows here.
resamples <- 15
set.seed(5); out$resamples <- t(replicate(resamples, tabulate(sample(n, replace = TRUE), n)))
optimism <- function(fit) { set.seed(5); as.list(rms::validate(fit, B = resamples)[, "optimism"]) }
out$optimism <- list(
  binary = optimism(lrm(y ~ rcs(age, c(45, 60, 75)) + log(psa) + stage + b + c, d, x = TRUE, y = TRUE, eps = 1e-12)),
  survival = optimism(cph(Surv(months, died) ~ rcs(age, c(45, 60, 75)) + log(psa) + stage + b + c, d, x = TRUE, y = TRUE, eps = 1e-12)))
# rms stops each Cox refit early, whatever eps it is given, so the loop is repeated with coxph.
out$optimism$converged <- as.list(rowMeans(apply(out$resamples, 1, function(copies) {
  drawn <- d[rep(1:n, copies), ]
  fit <- coxph(Surv(months, died) ~ rcs(age, c(45, 60, 75)) + log(psa) + stage + b + c, drawn, control = exact)
  refit <- coxph(Surv(months, died) ~ predict(fit, d), d, control = exact)
  r2 <- function(f) (1 - exp(-2 * diff(f$loglik) / n)) / (1 - exp(2 * f$loglik[1] / n))
  c(Dxy = 2 * (concordance(fit)$concordance - concordance(fit, newdata = d)$concordance),
    Slope = 1 - unname(coef(refit)), R2 = r2(fit) - r2(refit))
})))

# The ICI on GBSG, with cph at its default tolerance and run to convergence.
breast <- function(name) read.csv(paste0("../../src/nomokit/examples/data/", name, ".csv"))
gbsg <- breast("gbsg")
fit <- coxph(Surv(years, event) ~ size + rcs(nodes, c(0, 1, 9)) + grade, breast("rotterdam"), model = TRUE)
predicted <- 1 - as.vector(summary(survfit(fit, gbsg), times = 5)$surv)
gbsg$cll <- log(-log(1 - predicted))
out$gbsg_ici <- sapply(c(default = 1e-4, converged = 1e-9), simplify = FALSE, function(eps) {
  curve <- cph(Surv(years, event) ~ rcs(cll, 3), gbsg, x = TRUE, y = TRUE, surv = TRUE, eps = eps)
  mean(abs(1 - survest(curve, times = 5, newdata = gbsg)$surv - predicted))
})

# Imputation. The marker is normal, so mice is told so.
sets <- mice(d[c("y", "age", "marker", "grade", "a")], method = c("", "", "norm", "polyreg", ""), m = 200, seed = 1, printFlag = FALSE)
pooled <- summary(pool(with(sets, glm(y ~ age + marker + grade + a, binomial))))
out$mice <- list(estimate = pooled$estimate, se = pooled$std.error)

# Censoring that depends on risk, weighted by a Cox model on a spline of the score.
set.seed(21)
lost <- data.frame(x = rnorm(1000))
times <- cbind(pmin(rexp(1000, 0.12 * exp(0.6 * lost$x)), 8), rexp(1000, 0.08 * exp(lost$x)), rexp(1000, 0.04))
lost <- round(transform(lost, years = apply(times, 1, min), status = apply(times, 1, which.min) - 1), 6)
write.csv(lost, "lost.csv", row.names = FALSE)
lost$bend <- rcspline.eval(lost$x, quantile(lost$x, c(0.1, 0.5, 0.9)))[, 1]
lost$ended <- as.integer(lost$status > 0)
# Only losses before the horizon inform the model of censoring.
lost[lost$years > 5, c("years", "status", "ended")] <- list(6, 1, 1)
weighted <- function(formula) {
  found <- Score(list(1 - exp(-0.4 * exp(lost$x))), formula, lost, times = 5, cause = 1, null.model = FALSE, cens.model = "cox")
  list(auc = found$AUC$score$AUC, auc_se = found$AUC$score$se, brier = found$Brier$score$Brier, brier_se = found$Brier$score$se)
}
out$lost <- list(survival = weighted(Hist(years, ended) ~ x + bend), competing = weighted(Hist(years, status) ~ x + bend))

packages <- c("survival", "rms", "glmnet", "pROC", "cmprsk", "riskRegression", "logistf", "mice")
out$versions <- sapply(packages, function(p) as.character(packageVersion(p)), simplify = FALSE)
write_json(out, "models.json", digits = I(15), auto_unbox = TRUE)
