seed: 0
env:
  junction: cross
  demand:
    name: mixed
    max_rate: 800
  observation:
    name: camera
    size: 64
    field_of_view: 200
  reward: delay
  backend: emulator
  decision_interval: 2
  episode_seconds:
  missed_detections: 0.0
  false_detections: 0.0
agent:
  network: dual-encoder
  double: false
  duelling: false
  n_step: 5
  gamma: 0.95
  reward_scale: 0.1
  action_gap: 0.0
  learning_rate: 0.002
  final_learning_rate: 2e-05
  batch_size: 64
  updates_per_step: 4
  target_interval: 200
  averaging: 0.002
  replay_size: 128000
  warmup_steps: 10000
  epsilon: 0.3
  final_epsilon: 0.02
  exploration_share: 0.2
training:
  steps: 1400000
  num_envs: 256
  device: auto
  threads: 1
  redraw: true
  start_from:
  checkpoint_seconds: 90.0
validation:
  count: 5
  episodes: 4
  demands:
