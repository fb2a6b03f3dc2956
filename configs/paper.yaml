# The paper's tree transformer, with its two-stage framing.
model:
  encoder: tree_transformer
  framing: ranking
  hidden_channels: 40
  num_layers: 4
  num_heads: 4
  feedforward_channels: 128
  # One mask covers all nodes of a tree, so it takes less than the usual 0.1.
  dropout: 0.03
  learning_rate: 0.01
  top_weight: 0
data:
  batch_size: 256
  length_blur: 0.15
trainer:
  max_epochs: 100
