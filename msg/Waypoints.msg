# A mission. It starts at rest at its first waypoint, and ends at rest at its last.

std_msgs/Header header  # frame_id is the planner's, or empty; the stamp returns as mission_stamp
Waypoint[] waypoints
Fence[] fences
MissionOptions options
