"""The reports of develop, validate and update, built from parts that they share."""
