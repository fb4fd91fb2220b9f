# A made-up junction to copy. docs/junctions.md describes every key.
name: high-street
driving_side: left

arms: # lanes are listed from left to right, as an approaching driver sees them
  north: {length: 120, speed: 30 mph, lanes: [left+through+right]}
  east: {length: 200, speed: 40 mph, lanes: [left+through, through, right]}
  south: {length: 90, speed: 20 mph, lanes: [left+through+right]}
  west: {length: 200, speed: 40 mph, lanes: [left+through, through, right]}

phases:
  - green: [east left+through, west left+through]
  - green: [east right, west right]
  - green: [north, south]
    yield: [north right, south right]

yellow: 3
all_red: 2
min_green: 7
starvation_limit: 100
