"""One report structure, rendered as HTML and as Word."""
