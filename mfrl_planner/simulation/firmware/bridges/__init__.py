"""Each firmware's simulator interface, and the frame parameters that it needs."""
