"""The reports of the verbs, built from parts that they share."""
