"""Figures, each a plain matplotlib figure made without pyplot."""
