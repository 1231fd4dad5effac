"""From a file or data frame to checked patients."""
