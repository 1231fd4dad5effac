"""The Python verbs, and the public classes that wrap the frozen values."""
