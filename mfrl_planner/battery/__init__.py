"""The battery's equivalent circuit."""
