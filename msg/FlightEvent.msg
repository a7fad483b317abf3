# Something that happened in a flight. See docs/flying.md.

std_msgs/Header header

uint8 WAYPOINT_REACHED = 1
uint8 PHASE_CHANGED = 2
uint8 PAYLOAD_COMMAND_SENT = 3
uint8 ESTIMATOR_RESET = 4
uint8 WARNING = 5
uint8 kind

uint32 waypoint  # how many of the goal's waypoints have been reached
uint8 phase      # as in the feedback of FlyMission
string text
