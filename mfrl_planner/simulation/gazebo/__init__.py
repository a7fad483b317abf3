"""Flight in Gazebo: its physics engine and motor plugins, under this package's controller."""
