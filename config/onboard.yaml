# Parameters for onboard.launch.py, at their defaults. Copy this file and pass params_file:=COPY.
# The vehicle is a launch argument. docs/ros.md and docs/flying.md describe every parameter.
/**:  # for the planner and the executor alike
  ros__parameters:
    frame_id: map
    autopilot: ""  # px4, ardupilot, ideal, a parameter file or a log; empty keeps the vehicle's
    # method: minsnap
    # models: /path/to/a/training/run

    # For missions that do not set their own. A limit of 0 leaves it to the vehicle file.
    payload_kg: 0.0
    corridor_m: 0.0
    speed_mps: 0.0
    climb_mps: 0.0
    descent_mps: 0.0
    yaw_mode: free

    budget_ms: 0.0
    wind_change_mps: 1.0

    battery_pack: ""
    battery_scale: auto
    battery_timeout_s: 5.0
    battery_use_stamp: true
    battery_voltage_tolerance: 0.03
    odom_timeout_s: 1.0
    odom_use_stamp: true

/**/planner:
  ros__parameters:
    autostart: true
    use_path_yaw: false

/**/executor:
  ros__parameters:
    tracking_limit_m: 0.0  # 2.5 times the vehicle's corridor_m, from 1 to 5 m
    ceiling_m: 0.0  # above home; 0 sets none
    standby_setpoints: false  # with no bridge, PX4 needs them before it enters offboard mode
    mavros_setpoint_topic: mavros/setpoint_raw/local
