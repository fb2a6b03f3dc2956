# One member of maple_best.yaml, with and without each of its two additions. Run it as grid.yaml says.
name: ablation
project: lit_symrank
program: lit_symrank
method: grid
metric: {name: val/exact_match, goal: maximize}
parameters:
  seed_everything: {values: [0, 1, 2]}
  model.algebra: {values: [false, true]}
  model.top_weight: {values: [0, 3]}
command:
  - ${env}
  - ${interpreter}
  - -m
  - ${program}
  - fit
  - --config=configs/maple_best.yaml
  - --model.members=1
  - ${args}
