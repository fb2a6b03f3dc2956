# The recommended recipe for the Maple data, chosen on its validation rows. These are also the defaults.
model:
  encoder: tree_lstm
  framing: ranking
  hidden_channels: 96
  dropout: 0.2
  threshold: 0.15
  top_weight: 3
  learning_rate: 0.01
  weight_decay: 0.2
data:
  batch_size: 128
trainer:
  max_epochs: 80
