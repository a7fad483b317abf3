"""The `shaped` method: times and shape optimised together. docs/method.md explains it."""
