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

    # The map: docs/obstacles_onboard.md. With these values, the nodes keep none.
    terrain: ""  # a GeoTIFF or SRTM file, or flat
    obstacles: ""  # a PLY, PCD, LAS or LAZ file
    clearance_m: 0.0  # set it or sensor_range_m to follow the obstacles topic
    sensor_range_m: 0.0
    reroute: false
    ceiling_m: 0.0  # over the terrain, or else over home; 0 sets none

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
    standby_setpoints: false  # with no bridge, PX4 needs them before it enters offboard mode
    mavros_setpoint_topic: mavros/setpoint_raw/local

/**/mavlink_bridge:  # docs/autopilot_bridges.md has the others
  ros__parameters:
    publish_battery: true  # false if another node publishes battery_state
