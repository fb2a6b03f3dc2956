# The paper's tree transformer, with its two-stage framing.
model:
  encoder: tree_transformer
  framing: ranking
  hidden_channels: 40
  num_layers: 4
  num_heads: 4
  feedforward_channels: 128
  dropout: 0.1
  learning_rate: 0.01
data:
  batch_size: 256
trainer:
  max_epochs: 100
