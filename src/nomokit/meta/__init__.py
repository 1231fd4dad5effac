"""From study-level estimates to pooled ones."""
