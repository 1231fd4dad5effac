"""A manuscript drafted from a study's numbers, with the rest of its report as a supplement."""
