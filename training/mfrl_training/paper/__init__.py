"""The energy paper's experiments: section IV."""
