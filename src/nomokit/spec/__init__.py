"""The typed study, its checks and its file."""
