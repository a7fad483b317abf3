# One piece of a trajectory, with the fields of mav_planning_msgs/PolynomialSegment4D.

std_msgs/Header header  # the trajectory's
int32 num_coeffs        # length of each array below
builtin_interfaces/Duration segment_time

# Element k multiplies the seconds since this segment began, to the power k.
float64[] x    # m
float64[] y    # m
float64[] z    # m
float64[] yaw  # rad; continuous, so it may leave -pi..pi
