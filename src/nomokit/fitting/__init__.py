"""From arrays and case weights to coefficients."""
