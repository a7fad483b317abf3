format_version: 1
name: x500
summary: PX4's 2 kg x500 quadrotor, with PX4's default limits. Its power and pack are estimates.

airframe:
  mass_kg: 2.064
  inertia_kg_m2: [0.02167, 0.02167, 0.04]
  body_drag_n_s2_per_m2: 0.02
  sources:
    mass_kg: &model PX4/PX4-gazebo-models
    inertia_kg_m2: *model
    body_drag_n_s2_per_m2: estimate, 0.033 m2 of frontal area at a drag coefficient of 1

rotors:
  layout:
    - {x_m: 0.174, y_m: 0.174, spin: cw}
    - {x_m: -0.174, y_m: 0.174, spin: ccw}
    - {x_m: -0.174, y_m: -0.174, spin: cw}
    - {x_m: 0.174, y_m: -0.174, spin: ccw}
  radius_m: 0.127
  thrust_n_s2_per_rad2: 8.54858e-6
  torque_n_m_s2_per_rad2: 1.3677728e-7
  drag_n_s2_per_rad_m: 8.06e-5
  max_speed_rad_per_s: 1000
  spin_up_s: 0.0125
  spin_down_s: 0.025
  sources:
    layout: *model
    radius_m: estimate, a 10-inch propeller
    thrust_n_s2_per_rad2: *model
    torque_n_m_s2_per_rad2: *model
    drag_n_s2_per_rad_m: *model
    max_speed_rad_per_s: *model
    spin_up_s: *model
    spin_down_s: *model

power:
  eta_w_per_n1_5: 5.7
  induced_share: 0.7
  climb_factor: 1.0
  profile_w_s2_per_m2_n0_5: 0.0084
  avionics_w: 12
  air_density_kg_per_m3: 1.225
  relative_std: 0.2
  sources:
    eta_w_per_n1_5: estimate, momentum theory at 50 % efficiency from pack to air
    induced_share: estimate, usual for small propellers
    climb_factor: momentum theory
    profile_w_s2_per_m2_n0_5: estimate, profile power growing as 1 + 4.65 x advance ratio squared
    avionics_w: estimate, an autopilot and a small companion computer
    air_density_kg_per_m3: standard atmosphere at sea level
    relative_std: estimate, for a model not fitted to flights

battery:
  cells: 4
  capacity_ah: 5.0
  capacity_relative_std: 0.05
  soc_points: [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
  cell_open_circuit_v: [3.27, 3.61, 3.69, 3.73, 3.77, 3.80, 3.84, 3.87, 3.95, 4.02, 4.11, 4.20]
  cell_resistance_ohm: [0.0072, 0.006, 0.0052, 0.00464, 0.00432, 0.00416, 0.004, 0.004, 0.004, 0.004, 0.004, 0.004]
  temperature_points_c: [-10, 0, 10, 23, 40]
  resistance_factor: [4.0, 2.5, 1.6, 1.0, 0.7]
  cell_rc_resistance_ohm: 0.002
  rc_time_constant_s: 3.3
  temperature_c: 23
  cell_cutoff_v: 3.3
  reserve_soc: 0.2
  sources:
    cells: &pack estimate, a usual 4S 5 Ah pack
    capacity_ah: *pack
    capacity_relative_std: estimate, for a pack in good health
    soc_points: &typical typical LiPo values
    cell_open_circuit_v: *typical
    cell_resistance_ohm: estimate, the typical LiPo curve scaled to the pack
    temperature_points_c: &cold estimate, from the usual rise of a LiPo cell's resistance in the cold
    resistance_factor: *cold
    cell_rc_resistance_ohm: estimate, half the series resistance
    rc_time_constant_s: Bauersfeld and Scaramuzza, Range, Endurance, and Optimal Speed Estimates for Multicopters
    temperature_c: de Castro et al., Multi-Fidelity Reinforcement Learning for Minimum Energy Trajectory Planning
    cell_cutoff_v: &practice common practice for LiPo packs
    reserve_soc: *practice

limits:
  speed_m_per_s: 12
  climb_m_per_s: 3
  descent_m_per_s: 1.5
  tilt_deg: 45
  body_rate_deg_per_s: 220
  yaw_rate_deg_per_s: 60
  corridor_m: 2
  return_height_m: 30
  sources:
    speed_m_per_s: &px4 PX4's default
    climb_m_per_s: *px4
    descent_m_per_s: *px4
    tilt_deg: *px4
    body_rate_deg_per_s: *px4
    yaw_rate_deg_per_s: &choice a choice of this preset
    corridor_m: *choice
    return_height_m: *choice

autopilot:
  firmware: px4
  assumed: true
  sources:
    firmware: PX4's own airframe
    assumed: the same airframe is also flown with ArduPilot
