format_version: 1
name: racer
summary: The University of Zurich's 0.75 kg racer. Its aerodynamics are fitted to the NeuroBEM flights of Bauersfeld, Kaufmann, Foehn, Sun and Scaramuzza; its power and pack are estimates.

airframe:
  mass_kg: 0.752
  inertia_kg_m2: [0.0025, 0.0021, 0.0043]
  body_drag_n_s2_per_m2: 0.00047957
  sources:
    mass_kg: Bauersfeld et al., NeuroBEM
    inertia_kg_m2: uzh-rpg/agile_flight
    body_drag_n_s2_per_m2: fitted to 4 logs, with a standard deviation of 0.00026

rotors:
  layout:
  - {x_m: 0.0775, y_m: 0.1, spin: cw}
  - {x_m: -0.0775, y_m: 0.1, spin: ccw}
  - {x_m: -0.0775, y_m: -0.1, spin: cw}
  - {x_m: 0.0775, y_m: -0.1, spin: ccw}
  radius_m: 0.0648
  thrust_n_s2_per_rad2: 1.5243e-06
  torque_n_m_s2_per_rad2: 1.8622e-08
  drag_n_s2_per_rad_m: 4.2555e-05
  max_speed_rad_per_s: 2800.0
  max_speed_cell_v: 3.95
  max_thrust_n: 8.5
  spin_up_s: 0.033
  spin_down_s: 0.033
  sources:
    layout: uzh-rpg/agile_flight
    radius_m: estimate, a 5.1-inch propeller
    thrust_n_s2_per_rad2: fitted to 4 logs, with a standard deviation of 7.8e-09
    torque_n_m_s2_per_rad2: the base vehicle's, scaled with the fitted thrust coefficient
    drag_n_s2_per_rad_m: fitted to 4 logs, with a standard deviation of 4.8e-07
    max_speed_rad_per_s: uzh-rpg/agile_flight
    max_speed_cell_v: estimate, at which the cut-off voltage just gives the top thrust
    max_thrust_n: uzh-rpg/agile_flight
    spin_up_s: uzh-rpg/agile_flight
    spin_down_s: uzh-rpg/agile_flight

power:
  eta_w_per_n1_5: 15.9
  induced_share: 0.7
  climb_factor: 1.0
  profile_w_s2_per_m2_n0_5: 0.017
  axial_w_s2_per_m2_n0_5: 0.0
  avionics_w: 8.0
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
  soc_points: [0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
  cell_open_circuit_v: [3.27, 3.61, 3.69, 3.73, 3.77, 3.8, 3.84, 3.87, 3.95, 4.02, 4.11, 4.2]
  cell_resistance_ohm: [0.009, 0.0075, 0.0065, 0.0058, 0.0054, 0.0052, 0.005, 0.005, 0.005, 0.005, 0.005, 0.005]
  temperature_points_c: [-10.0, 0.0, 10.0, 23.0, 40.0]
  resistance_factor: [4.0, 2.5, 1.6, 1.0, 0.7]
  cell_warming_v_per_c: null
  cell_rc_resistance_ohm: 0.0025
  rc_time_constant_s: 3.3
  cell_slow_resistance_ohm: 0.0
  slow_time_constant_s: 100.0
  temperature_c: 23.0
  cell_cutoff_v: 3.3
  reserve_soc: 0.2
  tested_cells: null
  sources:
    cells: estimate, a usual 4S 1.8 Ah pack
    capacity_ah: estimate, a usual 4S 1.8 Ah pack
    capacity_relative_std: estimate, for a pack in good health
    soc_points: typical LiPo values
    cell_open_circuit_v: typical LiPo values
    cell_resistance_ohm: typical LiPo values
    temperature_points_c: estimate, from the usual rise of a LiPo cell's resistance in the cold
    resistance_factor: estimate, from the usual rise of a LiPo cell's resistance in the cold
    cell_rc_resistance_ohm: estimate, half the series resistance
    rc_time_constant_s: Bauersfeld and Scaramuzza, Range, Endurance, and Optimal Speed Estimates for Multicopters
    temperature_c: de Castro et al., Multi-Fidelity Reinforcement Learning for Minimum Energy Trajectory Planning
    cell_cutoff_v: common practice for LiPo packs
    reserve_soc: common practice for LiPo packs

limits:
  speed_m_per_s: 16.0
  climb_m_per_s: 2.4
  descent_m_per_s: 3.4
  tilt_deg: 60.0
  body_rate_deg_per_s: 400.0
  yaw_rate_deg_per_s: 120.0
  corridor_m: 2.0
  return_height_m: 30.0
  sources:
    speed_m_per_s: the most that the logs support; forecasts beyond it are extrapolated
    climb_m_per_s: the most that the logs support; forecasts beyond it are extrapolated
    descent_m_per_s: the most that the logs support; forecasts beyond it are extrapolated
    tilt_deg: a choice of this preset
    body_rate_deg_per_s: a choice of this preset
    yaw_rate_deg_per_s: a choice of this preset
    corridor_m: a choice of this preset
    return_height_m: a choice of this preset

autopilot:
  firmware: ideal
  sources:
    firmware: a research controller on board, with full feed-forward

residual:
  lowest_airspeed_m_per_s: [-14.385, -12.278, -11.111]
  highest_airspeed_m_per_s: [17.303, 13.38, 14.337]
  rotor_speed_range_rad_per_s: [865.64, 2347.1]
  force_n:
    '1': [-0.00014804, 0.00040574, 0.010985]
    x: [0.011971, -0.0017818, 0.00064771]
    y: [-0.00035279, 0.006327, 0.0029701]
    z: [8.8127e-05, 0.00083262, -0.20981]
    xx: [0.0001714, 0.00019695, 0.0036316]
    yy: [3.486e-05, 0.0001647, 0.0017048]
    zz: [2.4122e-05, 7.6753e-05, 0.0028431]
    xy: [9.4449e-05, 8.2957e-05, 1.8594e-05]
    xz: [-0.0063514, 2.1067e-06, -0.00034974]
    yz: [2.0901e-05, -0.005631, -0.00017246]
    x|x|: [0.0011259, -0.00019493, 4.8891e-05]
    y|y|: [-5.1232e-05, 0.00062472, 0.00018312]
    z|z|: [1.414e-05, 8.7858e-05, -0.016721]
    ww: [6.6278e-12, 1.6339e-10, 2.129e-08]
    xww: [4.6907e-09, -7.4506e-10, -5.9682e-10]
    yww: [1.2859e-10, 2.3232e-09, 2.0067e-09]
    zww: [1.6387e-10, 5.3196e-10, -4.0589e-08]
    xxww: [7.7052e-11, 1.0165e-10, 3.2734e-09]
    yyww: [3.0333e-11, 6.7573e-11, 2.3687e-09]
    zzww: [1.7795e-11, 4.8994e-11, 3.1483e-09]
    xyww: [3.7618e-11, 3.876e-11, 1.8971e-11]
    xzww: [-1.1862e-09, -2.155e-12, -1.6554e-10]
    yzww: [3.0323e-11, -1.0842e-09, -5.6491e-11]
    x|x|ww: [-1.8712e-10, -7.1059e-11, -6.812e-11]
    y|y|ww: [-5.4773e-12, -4.359e-10, 1.0874e-10]
    z|z|ww: [1.6489e-11, 5.1139e-11, -4.186e-09]
  torque_n_m:
    '1': [-1.936e-05, -0.00013607, 4.0517e-05]
    x: [-9.0836e-05, -0.0099623, -6.9533e-05]
    y: [0.0078556, -0.00014403, 0.00031519]
    z: [8.3617e-05, 0.00066574, -0.00012543]
    xx: [1.8418e-05, 1.6698e-05, 5.4105e-06]
    yy: [8.2253e-06, -9.0761e-05, 4.1615e-06]
    zz: [1.0623e-05, -3.0481e-05, -2.122e-07]
    xy: [-1.384e-06, -3.889e-06, -7.2543e-05]
    xz: [-1.9586e-05, 0.00056533, -7.1117e-06]
    yz: [-0.00042029, 1.7142e-05, -1.0663e-05]
    x|x|: [6.6251e-06, 0.00064989, -5.6593e-06]
    y|y|: [-0.00037488, -1.5473e-05, 2.0753e-05]
    z|z|: [1.1158e-06, 3.55e-05, -1.3531e-06]
    ww: [-1.162e-11, -7.2523e-11, 2.2171e-11]
    xww: [-1.0524e-10, -7.9533e-09, -4.5396e-11]
    yww: [5.1221e-09, -1.2987e-10, 1.86e-10]
    zww: [7.9731e-11, 3.8569e-10, -9.0268e-11]
    xxww: [9.8338e-12, 4.0957e-12, 4.0204e-12]
    yyww: [1.4337e-12, -5.2498e-11, 2.6479e-12]
    zzww: [6.6737e-12, -1.6401e-11, 6.7688e-13]
    xyww: [-3.2653e-12, -9.2758e-12, -4.2504e-11]
    xzww: [-4.6224e-12, 3.0263e-10, -3.5216e-12]
    yzww: [-2.4373e-11, 1.2635e-11, -6.2544e-12]
    x|x|ww: [-3.7511e-12, 6.2877e-11, -3.8012e-12]
    y|y|ww: [-6.0351e-11, -1.2293e-11, 1.2406e-11]
    z|z|ww: [5.745e-13, 2.1699e-11, -2.0523e-12]
  sources:
    force_n: fitted to 4 logs
    torque_n_m: fitted to 4 logs
