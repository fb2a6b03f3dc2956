# A Bayesian search round the recommended recipe. Hyperband stops trials that lag; see grid.yaml for how to run it.
name: recipe-search
project: lit_symrank
program: lit_symrank
method: bayes
run_cap: 60
metric: {name: val/exact_match, goal: maximize}
# Counted in reports of the metric, which are epochs.
early_terminate: {type: hyperband, min_iter: 10, eta: 2}
parameters:
  # Whole numbers are listed: W&B's quantised distributions would pass 64 as 64.0, which is not an int.
  model.encoder: {values: [tree_lstm, tree_transformer, gnn]}
  model.hidden_channels: {values: [48, 64, 96, 128]}
  model.num_layers: {values: [2, 3, 4]}
  data.batch_size: {values: [64, 128, 256]}
  model.dropout: {distribution: uniform, min: 0.0, max: 0.3}
  model.learning_rate: {distribution: log_uniform_values, min: 0.001, max: 0.03}
  model.weight_decay: {distribution: log_uniform_values, min: 0.02, max: 0.5}
command:
  - ${env}
  - ${interpreter}
  - -m
  - ${program}
  - fit
  - --config=configs/maple.yaml
  - ${args}
