"""From risks and outcomes to estimates with intervals."""
