# A field that is left at zero or empty is not set: the node's parameter of that name applies.

float64 payload_kg
float64 corridor_m   # for legs with none of their own
float64 speed_mps    # caps, on top of the vehicle's own
float64 climb_mps
float64 descent_mps
string yaw_mode      # where no waypoint gives a yaw: "free", or "path" to face along the legs

float64 deadline_s   # longest that the flight may last
bool fastest         # least time, in place of least energy
