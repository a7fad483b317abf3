"""The commands `fit` and `fit-battery`, with their summaries and HTML reports."""
