# Every stage in about a minute, to try an installation or a vehicle file. Its models are poor.
format_version: 1
shards: {low: 100, high: 20, labels: 50}
surrogate: {low_samples: 400, high_samples: 80, folds: 2, low_steps: 50, joint_steps: 50}
network: {hidden: 16, latent: 4}
pretrain: {missions: 200, epochs: 10, batch: 32, learning_rate: 0.01}
ppo: {steps: 8, batches: 2, missions: 16, pairs: 2, learning_rate: 0.001}
comparison:
  seeds: 1
  high_samples: [20, 40]
  physical_high_samples: [40]
  test_flights: 20
  table_missions: 5
  surrogate: {low_samples: 200, hidden: 8, inducing_points: 12, low_steps: 25, joint_steps: 25}
  pretrain: {missions: 100, epochs: 10, batch: 32, learning_rate: 0.01}
  ppo: {steps: 6, batches: 2, missions: 16, pairs: 1, learning_rate: 0.003}
  simulated_missions: 2
score_flights: 40
