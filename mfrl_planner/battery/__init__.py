"""The battery's equivalent circuit, and the estimator of its state."""
