"""A finished study, as its published files may tell it."""
