"""The parts of a sample-size calculation."""
