# A lanes agent for a junction with turns; choose yours with --junction. Keys left out have their defaults.
env:
  junction: protected-8
  observation: {name: lanes, waits: true} # with many phases, it pays to see who is about to starve
  demand: {name: mixed, load: [0.35, 1.25]} # saturation is where most delay is, and the hardest to learn
  episode_seconds: 600 # over before the unseen backlog drowns the values

agent:
  network: {name: mlp, hidden: [256, 128]}
  gamma: 0.99 # cycles are longer
  n_step: 3
  action_gap: 0.5
  learning_rate: 0.001
  final_epsilon: 0.005 # a random phase costs a saturated junction dearly
  updates_per_step: 1
  averaging: 0.003

training:
  steps: 18_000_000
