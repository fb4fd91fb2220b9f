# An agent that sees occupancy and speed along each lane. Keys left out are as in counts.yaml.
env:
  observation: lanes

agent:
  gamma: 0.97 # it sees further, so it can plan further
  updates_per_step: 1

training:
  steps: 12_000_000
