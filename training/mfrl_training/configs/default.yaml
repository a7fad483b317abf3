# Makes the shipped models. Every other configuration lists only what it changes here.
format_version: 1
seed: 0
vehicle: reference  # a preset, or a vehicle file; a relative path starts at this file's folder

missions:
  space_m: [100, 100, 10]
  waypoints: [5, 14]
  time_scales: [0.2, 2.0]  # of each mission's best duration
  # The planner's own flights start anywhere in these ranges.
  soc: [0.25, 1.0]
  battery_temperature_c: [5, 45]

shards:  # samples in each file
  low: 500
  high: 50
  labels: 250

surrogate:
  inputs: physical
  low_samples: 6000
  high_samples: 1000
  held_out_share: 0.25  # of the high samples, to stop training and to calibrate
  folds: 4  # trainings, each with another share held out
  hidden: 16
  layers: 2
  embedding: 4
  inducing_points: 24
  low_steps: 400
  joint_steps: 300
  batch: 200
  learning_rate: 0.01

network:
  hidden: 64
  latent: 16
  head_layers: 3
  attention_reach: 2

pretrain:
  missions: 30000
  epochs: 60
  batch: 128
  learning_rate: 0.004
  reconstruction_weight: 0.003
  divergence_weight: 0.0001

ppo:
  steps: 200
  batches: 4  # in each step
  missions: 64  # in each batch
  pairs: 4  # of opposite explorations of each mission
  epochs: 2
  exploration: 0.03  # standard deviation of a leg's log duration
  clip: 0.2
  optimiser: adam
  learning_rate: 0.0001
  supervised_weight: 10
  relabel_low: 16  # in each batch
  relabel_high: 1

# For `mfrl-train paper` alone.
comparison:
  seeds: 3
  high_samples: [100, 300, 1000]  # the points of Figure 5
  physical_high_samples: [100, 1000]
  test_flights: 1000
  table_missions: 300
  surrogate:
    inputs: paper
    low_samples: 20000
    high_samples: 1000
    held_out_share: 0.25
    folds: 1
    hidden: 48
    layers: 2
    embedding: 6
    inducing_points: 48
    low_steps: 1500
    joint_steps: 400
    batch: 200
    learning_rate: 0.01
  pretrain:
    missions: 6000
    epochs: 15
    batch: 128
    learning_rate: 0.004
    reconstruction_weight: 0.003
    divergence_weight: 0.0001
  ppo:
    steps: 100
    batches: 4
    missions: 64
    pairs: 2
    epochs: 2
    exploration: 0.1
    clip: 0.2
    optimiser: adam
    learning_rate: 0.0005
    supervised_weight: 0
    relabel_low: 16
    relabel_high: 1
  simulated_missions: 8  # in each batch of MinEnergy Sim, which simulates every reward

score_flights: 1000  # behind the scores on each model's card
