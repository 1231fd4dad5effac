"""The command line: the Python verbs, with the same option names."""
