# A checked plan. Its first two fields are those of mav_planning_msgs/PolynomialTrajectory4D.

std_msgs/Header header  # stamped when it was planned, which is not an order to start
PolynomialSegment[] segments

uint64 id                              # rises with each plan
builtin_interfaces/Time mission_stamp  # header.stamp of the mission that this answers
float64[] waypoint_times_s             # arrival at each waypoint, from the trajectory's start
string method

uint8 OPTIMISED = 1
uint8 SLOWED = 2       # flown more slowly than the optimum, to keep a limit
uint8 INTERRUPTED = 3  # the best found within the compute budget
uint8 STOP_AND_GO = 4  # the last resort, on one leg or more
uint8 outcome

float64 solve_ms
