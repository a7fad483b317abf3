"""The racer node."""
