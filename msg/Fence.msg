# An area, at every height, to stay inside or out of: a polygon or a circle. z is not read.

uint8 INCLUSION = 1
uint8 EXCLUSION = 2
uint8 kind  # a fence with no kind is refused

geometry_msgs/Point[] vertices  # m; a simple polygon, in either direction

geometry_msgs/Point centre  # m
float64 radius_m
