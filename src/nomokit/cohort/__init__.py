"""From a table to checked patients."""
