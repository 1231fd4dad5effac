"""The model as a frozen value: predictors, terms, link, the formula and the model file."""
