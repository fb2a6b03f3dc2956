# Precedences for `prove`, from what `label --task precedence` writes. Chosen on articles that it was not trained on.
model:
  encoder: gnn
  hidden_channels: 24
  feedforward_channels: 48
  num_layers: 3
  dropout: 0.1
  learning_rate: 0.005
  weight_decay: 0.1
data:
  path: precedence
  batch_size: 8
  length_blur: null
trainer:
  max_epochs: 12
