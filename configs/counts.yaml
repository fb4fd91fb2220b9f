# An agent that sees five numbers. docs/training.md describes every key.
seed: 0

env:
  junction: cross
  demand: mixed
  observation: counts
  reward: delay
  decision_interval: 2

agent:
  network: mlp
  double: false
  duelling: true
  n_step: 5
  gamma: 0.93
  action_gap: 0.5
  averaging: 0.003
  learning_rate: 0.002
  batch_size: 256
  updates_per_step: 2

training:
  steps: 8_000_000
  device: auto
