"""Fitting, judging, resampling and comparing, for the verbs to put together."""
