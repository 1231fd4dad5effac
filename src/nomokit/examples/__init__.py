"""Example data, each with its source and terms."""
