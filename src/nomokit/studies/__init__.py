"""The users' jobs. Each returns a frozen result, and draws or writes nothing."""
