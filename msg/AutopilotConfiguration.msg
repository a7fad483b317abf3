# The parameters and fences on the autopilot. Latched, and published again when they change.

std_msgs/Header header  # frame_id is the odometry's
uint64 id               # never 0, and never used twice
string firmware         # "px4" or "ardupilot"

string[] parameter_names  # those that shape a plan, in the firmware's own units
float64[] parameter_values

Fence[] fences     # those that are enabled, in the odometry's frame
float64 ceiling_m  # above home; 0 for none
