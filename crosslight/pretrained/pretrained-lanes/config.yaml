seed: 0
env:
  junction: cross
  demand:
    name: mixed
    max_rate: 800
  observation: lanes
  reward: delay
  backend: emulator
  decision_interval: 2
  episode_seconds:
  missed_detections: 0.0
  false_detections: 0.0
agent:
  network: lane-sets
  double: false
  duelling: true
  n_step: 5
  gamma: 0.97
  reward_scale: 0.1
  action_gap: 0.5
  learning_rate: 0.002
  final_learning_rate: 2e-05
  batch_size: 256
  updates_per_step: 1
  target_interval: 200
  averaging: 0.003
  replay_size: 500000
  warmup_steps: 10000
  epsilon: 0.3
  final_epsilon: 0.02
  exploration_share: 0.2
training:
  steps: 12000000
  num_envs: 256
  device: auto
  threads: 1
  redraw: true
  start_from:
  checkpoint_seconds: 30.0
validation:
  count: 10
  episodes: 4
  demands:
