"""The source of every figure in docs/benchmarks.md: `pixi run bench [NAME...]`."""
