"""One adapter for each kind of outcome."""
