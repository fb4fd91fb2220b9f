# An agent that sees two 44×44 pictures and the signal. Keys left out have their defaults.
env:
  observation: {name: camera, size: 64, field_of_view: 200}
  demand: {name: mixed, max_rate: 800} # jams far beyond the picture only add noise to the values

agent:
  network: dual-encoder
  duelling: false # the decoder gives one value per phase
  double: false # saves a pass through the encoders
  batch_size: 64
  updates_per_step: 4
  replay_size: 128_000 # 1.5 GB
  averaging: 0.002 # the replay holds few demands at a time, so average over several refills

training:
  steps: 1_400_000
  checkpoint_seconds: 90

validation:
  count: 5
