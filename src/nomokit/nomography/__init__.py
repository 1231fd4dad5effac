"""From a model to axes, ticks and points, as numbers."""
