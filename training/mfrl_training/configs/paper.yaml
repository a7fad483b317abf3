# The sizes in section IV of the energy paper. They need a cluster and days of a GPU.
format_version: 1
shards: {low: 5000, high: 500, labels: 1000}
surrogate: &surrogate
  low_samples: 2000000
  high_samples: 1000
  folds: 1
  hidden: 1024
  layers: 4
  embedding: 512
  inducing_points: 500
  low_steps: 50000
  joint_steps: 50000
  batch: 200
  learning_rate: 0.0001
network: {hidden: 256, latent: 64, head_layers: 3}
pretrain: &pretrain {missions: 200000, learning_rate: 0.001}
ppo: &ppo
  steps: 1000
  batches: 50
  missions: 300  # in opposite pairs: the paper's batch of 600
  pairs: 1
  optimiser: rmsprop
  learning_rate: 0.000001
  relabel_low: 16
  relabel_high: 1
comparison:
  high_samples: [100, 1000, 10000, 100000, 1000000]
  test_flights: 100000
  table_missions: 200000
  surrogate: *surrogate
  pretrain: *pretrain
  ppo: *ppo
  simulated_missions: 300
