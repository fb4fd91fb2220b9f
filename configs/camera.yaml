# An agent that sees two 44×44 pictures and the signal. Keys left out are as in counts.yaml.
env:
  observation: {name: camera, size: 64, field_of_view: 200}

agent:
  network: dual-encoder
  duelling: false # the decoder gives one value per phase
  double: false # saves a pass through the encoders
  learning_rate: 0.003
  batch_size: 64
  updates_per_step: 1
  replay_size: 80_000 # 0.9 GB

training:
  steps: 1_400_000
  num_envs: 64
  checkpoint_seconds: 90

validation:
  count: 5
