format_version: 1
name: crazyflie
summary: The 30 g Crazyflie, with limits for indoor flight. Its power and pack are estimates.

airframe:
  mass_kg: 0.030
  inertia_kg_m2: [1.43e-5, 1.43e-5, 2.89e-5]
  body_drag_n_s2_per_m2: 0.0006
  sources:
    mass_kg: &rotorpy RotorPy
    inertia_kg_m2: *rotorpy
    body_drag_n_s2_per_m2: estimate, 0.001 m2 of frontal area at a drag coefficient of 1

rotors:
  layout:
    - {x_m: 0.030406, y_m: 0.030406, spin: cw}
    - {x_m: -0.030406, y_m: 0.030406, spin: ccw}
    - {x_m: -0.030406, y_m: -0.030406, spin: cw}
    - {x_m: 0.030406, y_m: -0.030406, spin: ccw}
  radius_m: 0.0225
  thrust_n_s2_per_rad2: 2.3e-8
  torque_n_m_s2_per_rad2: 7.8e-10
  drag_n_s2_per_rad_m: 1.03e-6
  max_speed_rad_per_s: 2500
  spin_up_s: 0.072
  spin_down_s: 0.072
  sources:
    layout: RotorPy's 0.043 m arms
    radius_m: estimate, a 45 mm propeller
    thrust_n_s2_per_rad2: *rotorpy
    torque_n_m_s2_per_rad2: *rotorpy
    drag_n_s2_per_rad_m: *rotorpy
    max_speed_rad_per_s: *rotorpy
    spin_up_s: *rotorpy
    spin_down_s: *rotorpy

power:
  eta_w_per_n1_5: 89
  induced_share: 0.7
  climb_factor: 1.0
  profile_w_s2_per_m2_n0_5: 0.011
  avionics_w: 0.4
  air_density_kg_per_m3: 1.225
  relative_std: 0.2
  sources:
    eta_w_per_n1_5: estimate, momentum theory at 18 % efficiency from pack to air
    induced_share: estimate, usual for small propellers
    climb_factor: momentum theory
    profile_w_s2_per_m2_n0_5: estimate, profile power growing as 1 + 4.65 x advance ratio squared
    avionics_w: estimate, processor and radio
    air_density_kg_per_m3: standard atmosphere at sea level
    relative_std: estimate, for a model not fitted to flights

battery:
  cells: 1
  capacity_ah: 0.25
  capacity_relative_std: 0.1
  soc_points: [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
  cell_open_circuit_v: [3.27, 3.61, 3.69, 3.73, 3.77, 3.80, 3.84, 3.87, 3.95, 4.02, 4.11, 4.20]
  cell_resistance_ohm: [0.216, 0.18, 0.156, 0.1392, 0.1296, 0.1248, 0.12, 0.12, 0.12, 0.12, 0.12, 0.12]
  temperature_points_c: [-10, 0, 10, 23, 40]
  resistance_factor: [4.0, 2.5, 1.6, 1.0, 0.7]
  cell_rc_resistance_ohm: 0.06
  rc_time_constant_s: 3.3
  temperature_c: 23
  cell_cutoff_v: 3.0
  reserve_soc: 0.2
  sources:
    cells: &pack estimate, a usual 1S 250 mAh pack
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
  speed_m_per_s: 3
  climb_m_per_s: 1.5
  descent_m_per_s: 1
  tilt_deg: 30
  body_rate_deg_per_s: 150
  yaw_rate_deg_per_s: 90
  corridor_m: 0.3
  return_height_m: 1
  sources:
    speed_m_per_s: &choice a choice of this preset, for indoor flight
    climb_m_per_s: *choice
    descent_m_per_s: *choice
    tilt_deg: *choice
    body_rate_deg_per_s: *choice
    yaw_rate_deg_per_s: *choice
    corridor_m: *choice
    return_height_m: *choice

autopilot:
  firmware: ideal
  sources:
    firmware: its firmware follows the polynomials themselves
