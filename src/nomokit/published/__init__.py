"""Published models, each with its source and limits."""
