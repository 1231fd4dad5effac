"""What differs between logistic, Cox and Fine-Gray models."""
