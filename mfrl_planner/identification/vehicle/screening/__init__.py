"""Finding the logs that a fit must leave out, each with its cause."""
