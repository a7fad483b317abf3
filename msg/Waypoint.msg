# One point to pass through. A field that is left at zero is not set.

geometry_msgs/Point position  # m; east, north, up

bool has_yaw        # false leaves the heading to the planner
float64 yaw_rad     # counter-clockwise from east; refused without has_yaw
float64 hold_s      # time at rest here
float64 speed_mps   # cap on the leg that ends here
float64 corridor_m  # furthest from the leg that ends here
