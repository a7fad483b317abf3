"""The reference trajectory, and the planning that changes it in flight."""
