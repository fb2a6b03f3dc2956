# The most accurate recipe for the Maple data, chosen on its training and validation rows.
model:
  encoder: tree_lstm
  framing: ranking
  algebra: true
  members: 8
  hidden_channels: 64
  dropout: 0.2
  threshold: 0.25
  top_weight: 3
  learning_rate: 0.01
  weight_decay: 0.2
data:
  batch_size: 128
trainer:
  max_epochs: 40
