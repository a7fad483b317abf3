"""The methods that turn a route segment into a trajectory."""
