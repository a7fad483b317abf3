# The autopilot's own state, at 10 Hz and at once on a change. See docs/autopilot_bridges.md.

std_msgs/Header header  # frame_id is the odometry's

bool connected    # false while the autopilot is silent; the other fields are then the last known
string firmware   # "px4", "ardupilot", or empty for the built-in simulator
float64 uptime_s  # since the autopilot booted

bool armed
bool self_arming  # only in the simulator, whose operator arms for each take-off

uint8 OTHER = 0     # any mode in which a pilot flies
uint8 OFFBOARD = 1  # it follows setpoints: PX4's Offboard, ArduPilot's Guided
uint8 TAKEOFF = 2   # a TAKE_OFF command is under way
uint8 HOLD = 3
uint8 MISSION = 4
uint8 LAND = 5
uint8 RETURN = 6
uint8 mode
bool failsafe       # a failsafe chose the mode, and not a pilot or a command

bool landed

bool has_home
geometry_msgs/Point home  # m, in the odometry's frame; on the ground

bool has_origin           # of the odometry's frame, on WGS 84
float64 origin_latitude_deg
float64 origin_longitude_deg
float64 origin_altitude_m  # above sea level

uint32 reset_count  # changes when the estimator resets its position, if the autopilot reports that

bool ready                # the parameters and fences have been read
uint64 configuration_id   # the id of the AutopilotConfiguration in force; 0 if there is none

string message  # the latest refusal or warning, in the autopilot's own words
