"""What the numba kernels are written with: decorators, records and 3-vectors."""
