# A camera agent in CARLA; docs/carla.md says how to start a server. Keys left out have their defaults.
# To go on from an agent that camera.yaml trained: --set training.start_from=runs/camera
env:
  backend: {name: carla, host: 127.0.0.1, port: 2000}
  observation: {name: camera, field_of_view: 200} # two pictures of 176×176
  demand: {name: mixed, max_rate: 700}
  episode_seconds: 600

agent:
  network: dual-encoder
  duelling: false
  double: false
  learning_rate: 0.0005
  batch_size: 32
  updates_per_step: 1
  warmup_steps: 1000
  replay_size: 20_000 # 3.7 GB

training:
  steps: 50_000 # 28 hours of traffic
  checkpoint_seconds: 600
