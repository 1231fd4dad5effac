"""From a file or data frame to typed columns."""
