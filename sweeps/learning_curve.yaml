# One member of maple_best.yaml, on fewer labelled rows. Run it as grid.yaml says.
name: learning-curve
project: lit_symrank
program: lit_symrank
method: grid
metric: {name: val/exact_match, goal: maximize}
parameters:
  seed_everything: {values: [0, 1, 2]}
  model.algebra: {values: [false, true]}
  data.max_training_rows: {values: [640, 1280, 2560, 5120]}
command:
  - ${env}
  - ${interpreter}
  - -m
  - ${program}
  - fit
  - --config=configs/maple_best.yaml
  - --model.members=1
  - ${args}
