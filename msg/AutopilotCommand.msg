# A command from the executor to the autopilot. The bridge repeats it until the autopilot accepts.
# A change of mode by the pilot or a failsafe cancels it. The outcome shows in AutopilotStatus.

uint8 ARM = 1
uint8 DISARM = 2    # only once landed
uint8 TAKE_OFF = 3  # if armed: lift off vertically. The mode is TAKEOFF, and then OFFBOARD
uint8 OFFBOARD = 4  # in the air: follow the setpoints
uint8 HOLD = 5
uint8 LAND = 6      # land here, and disarm
uint8 RETURN = 7    # the autopilot's own return and landing
uint8 PAYLOAD = 8   # a camera, gimbal, servo, relay or gripper command
uint8 request

uint16 mav_command     # for PAYLOAD: a MAV_CMD
float64[7] parameters
