"""What the nodes decide, written without ROS so that it can be tested without it."""
