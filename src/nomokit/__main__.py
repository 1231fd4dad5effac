"""`python -m nomokit`, for when the command is not on the path."""

from nomokit.cli.app import main

main()
