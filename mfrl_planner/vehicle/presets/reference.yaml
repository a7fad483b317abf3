format_version: 1
name: reference
summary: The 0.77 kg quadrotor of the energy paper's group, with that paper's power model.

airframe:
  mass_kg: 0.771
  inertia_kg_m2: [0.004, 0.004, 0.006]
  body_drag_n_s2_per_m2: 0.1
  sources:
    mass_kg: &mit mit-aera/mfrlTrajectory
    inertia_kg_m2: *mit
    body_drag_n_s2_per_m2: *mit

rotors:
  layout:
    - {x_m: 0.08, y_m: 0.08, spin: ccw}
    - {x_m: -0.08, y_m: 0.08, spin: cw}
    - {x_m: -0.08, y_m: -0.08, spin: ccw}
    - {x_m: 0.08, y_m: -0.08, spin: cw}
  radius_m: 0.0635
  thrust_n_s2_per_rad2: 1.6201e-6
  torque_n_m_s2_per_rad2: 1.7762e-8
  drag_n_s2_per_rad_m: 0
  max_speed_rad_per_s: 2750
  spin_up_s: 0.02
  spin_down_s: 0.02
  sources:
    layout: *mit
    radius_m: estimate, a 5-inch propeller; the paper's power model does not use it
    thrust_n_s2_per_rad2: *mit
    torque_n_m_s2_per_rad2: *mit
    drag_n_s2_per_rad_m: the paper's simulator has body drag only
    max_speed_rad_per_s: *mit
    spin_up_s: *mit
    spin_down_s: *mit

power:
  eta_w_per_n1_5: 14.6
  induced_share: 0
  profile_w_s2_per_m2_n0_5: 0
  avionics_w: 0
  relative_std: 0.15
  sources:
    eta_w_per_n1_5: estimate, from the paper's 2.5 kW peak at full thrust
    induced_share: &paper the paper's equation (13) has no such term
    profile_w_s2_per_m2_n0_5: *paper
    avionics_w: *paper
    relative_std: estimate, for a model not fitted to flights

battery:
  cells: 4
  capacity_ah: 2.0
  capacity_relative_std: 0.05
  soc_points: [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
  cell_open_circuit_v: [3.27, 3.61, 3.69, 3.73, 3.77, 3.80, 3.84, 3.87, 3.95, 4.02, 4.11, 4.20]
  cell_resistance_ohm: [0.009, 0.0075, 0.0065, 0.0058, 0.0054, 0.0052, 0.005, 0.005, 0.005, 0.005, 0.005, 0.005]
  temperature_points_c: [-10, 0, 10, 23, 40]
  resistance_factor: [4.0, 2.5, 1.6, 1.0, 0.7]
  cell_rc_resistance_ohm: 0
  rc_time_constant_s: 3.3
  temperature_c: 23
  cell_cutoff_v: 3.3
  reserve_soc: 0.2
  sources:
    cells: &pack the paper's 4S 2 Ah pack
    capacity_ah: *pack
    capacity_relative_std: estimate, for a pack in good health
    soc_points: &typical typical LiPo values
    cell_open_circuit_v: *typical
    cell_resistance_ohm: *typical
    temperature_points_c: &cold estimate, from the usual rise of a LiPo cell's resistance in the cold
    resistance_factor: *cold
    cell_rc_resistance_ohm: the paper's equation (14) has no RC branch
    rc_time_constant_s: Bauersfeld and Scaramuzza, Range, Endurance, and Optimal Speed Estimates for Multicopters
    temperature_c: de Castro et al., Multi-Fidelity Reinforcement Learning for Minimum Energy Trajectory Planning
    cell_cutoff_v: &practice common practice for LiPo packs
    reserve_soc: *practice

limits:
  speed_m_per_s: null
  climb_m_per_s: null
  descent_m_per_s: null
  tilt_deg: 45
  body_rate_deg_per_s: 220
  yaw_rate_deg_per_s: 90
  corridor_m: 2
  return_height_m: 30
  sources:
    speed_m_per_s: &free the paper limits only the rotors
    climb_m_per_s: *free
    descent_m_per_s: *free
    tilt_deg: &px4 PX4's default
    body_rate_deg_per_s: *px4
    yaw_rate_deg_per_s: &choice a choice of this preset
    corridor_m: *choice
    return_height_m: *choice

autopilot:
  firmware: ideal
  sources:
    firmware: the paper's simulator tracks with full feed-forward
