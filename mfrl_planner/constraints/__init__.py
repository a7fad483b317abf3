"""The limits that a plan keeps. Each has one module, with its check, its barrier and its repair."""
