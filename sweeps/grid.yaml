# Every encoder with every framing, three seeds each, at an equal budget. From the checkout:
#
#   export SYMRANK_FIT__DATA__PATH=path/to/data
#   wandb sweep sweeps/grid.yaml && wandb agent ENTITY/PROJECT/ID    # with W&B
#   python -m lit_symrank sweep sweeps/grid.yaml                     # without
name: encoders-and-framings
project: lit_symrank
program: lit_symrank
method: grid
metric: {name: val/exact_match, goal: maximize}
parameters:
  seed_everything: {values: [0, 1, 2]}
  model.framing: {values: [ranking, regression, classification]}
  model.encoder: {values: [tree_lstm, lstm, tree_transformer, transformer, gnn]}
command:
  - ${env}
  - ${interpreter}
  - -m
  - ${program}
  - fit
  - --config=configs/compare.yaml
  - ${args}
