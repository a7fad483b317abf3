format_version: 1
name: racer
summary: The University of Zurich's 0.75 kg racing quadrotor. Its drag, power and pack are estimates.

airframe:
  mass_kg: 0.752
  inertia_kg_m2: [0.0025, 0.0021, 0.0043]
  body_drag_n_s2_per_m2: 0.01
  sources:
    mass_kg: Bauersfeld et al., NeuroBEM
    inertia_kg_m2: &agile uzh-rpg/agile_flight
    body_drag_n_s2_per_m2: estimate, 0.016 m2 of frontal area at a drag coefficient of 1

rotors:
  layout:
    - {x_m: 0.0775, y_m: 0.1, spin: cw}
    - {x_m: -0.0775, y_m: 0.1, spin: ccw}
    - {x_m: -0.0775, y_m: -0.1, spin: cw}
    - {x_m: 0.0775, y_m: -0.1, spin: ccw}
  radius_m: 0.0648
  thrust_n_s2_per_rad2: 1.5625e-6
  torque_n_m_s2_per_rad2: 1.9089e-8
  drag_n_s2_per_rad_m: 5.5e-5
  max_speed_rad_per_s: 2800
  max_speed_cell_v: 3.95
  max_thrust_n: 8.5
  spin_up_s: 0.033
  spin_down_s: 0.033
  sources:
    layout: *agile
    radius_m: estimate, a 5.1-inch propeller
    thrust_n_s2_per_rad2: *agile
    torque_n_m_s2_per_rad2: *agile
    drag_n_s2_per_rad_m: estimate, 0.3 m/s2 for each m/s of airspeed
    max_speed_rad_per_s: *agile
    max_speed_cell_v: estimate, at which the cut-off voltage just gives the top thrust
    max_thrust_n: *agile
    spin_up_s: *agile
    spin_down_s: *agile

power:
  eta_w_per_n1_5: 15.9
  induced_share: 0.7
  climb_factor: 1.0
  profile_w_s2_per_m2_n0_5: 0.017
  avionics_w: 8
  air_density_kg_per_m3: 1.225
  relative_std: 0.2
  sources:
    eta_w_per_n1_5: estimate, momentum theory at 35 % efficiency from pack to air
    induced_share: estimate, usual for small propellers
    climb_factor: momentum theory
    profile_w_s2_per_m2_n0_5: estimate, profile power growing as 1 + 4.65 x advance ratio squared
    avionics_w: estimate, a flight controller and a small companion computer
    air_density_kg_per_m3: standard atmosphere at sea level
    relative_std: estimate, for a model not fitted to flights

battery:
  cells: 4
  capacity_ah: 1.8
  capacity_relative_std: 0.05
  soc_points: [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
  cell_open_circuit_v: [3.27, 3.61, 3.69, 3.73, 3.77, 3.80, 3.84, 3.87, 3.95, 4.02, 4.11, 4.20]
  cell_resistance_ohm: [0.009, 0.0075, 0.0065, 0.0058, 0.0054, 0.0052, 0.005, 0.005, 0.005, 0.005, 0.005, 0.005]
  temperature_points_c: [-10, 0, 10, 23, 40]
  resistance_factor: [4.0, 2.5, 1.6, 1.0, 0.7]
  cell_rc_resistance_ohm: 0.0025
  rc_time_constant_s: 3.3
  temperature_c: 23
  cell_cutoff_v: 3.3
  reserve_soc: 0.2
  sources:
    cells: &pack estimate, a usual 4S 1.8 Ah pack
    capacity_ah: *pack
    capacity_relative_std: estimate, for a pack in good health
    soc_points: &typical typical LiPo values
    cell_open_circuit_v: *typical
    cell_resistance_ohm: *typical
    temperature_points_c: &cold estimate, from the usual rise of a LiPo cell's resistance in the cold
    resistance_factor: *cold
    cell_rc_resistance_ohm: estimate, half the series resistance
    rc_time_constant_s: Bauersfeld and Scaramuzza, Range, Endurance, and Optimal Speed Estimates for Multicopters
    temperature_c: de Castro et al., Multi-Fidelity Reinforcement Learning for Minimum Energy Trajectory Planning
    cell_cutoff_v: &practice common practice for LiPo packs
    reserve_soc: *practice

limits:
  speed_m_per_s: 20
  climb_m_per_s: 8
  descent_m_per_s: 4
  tilt_deg: 60
  body_rate_deg_per_s: 400
  yaw_rate_deg_per_s: 120
  corridor_m: 2
  return_height_m: 30
  sources:
    speed_m_per_s: &choice a choice of this preset
    climb_m_per_s: *choice
    descent_m_per_s: *choice
    tilt_deg: *choice
    body_rate_deg_per_s: *choice
    yaw_rate_deg_per_s: *choice
    corridor_m: *choice
    return_height_m: *choice
