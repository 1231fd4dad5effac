"""The bedside calculator: one offline page that evaluates the model file's data."""
