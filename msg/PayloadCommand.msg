# A camera, gimbal, servo, relay or gripper command, as in a mission file.

uint32 waypoint   # it is sent as the vehicle leaves this waypoint, counting from 1; 0 is the start
float64 delay_s   # or this much later
uint16 mav_command
float64[7] parameters
