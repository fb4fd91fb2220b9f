# An agent that sees occupancy and speed along each lane. docs/training.md describes every key.
env:
  observation: lanes
  demand: {name: mixed, max_rate: 800} # some episodes saturate

agent:
  network: lane-sets
  gamma: 0.97 # it sees further, so it can plan further
  action_gap: 0.5
  double: false
  averaging: 0.003
  updates_per_step: 1

training:
  steps: 12_000_000
