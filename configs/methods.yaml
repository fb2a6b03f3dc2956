# The ranker behind `integrate`, for the shipped corpus or for what `label` writes. Chosen on the validation rows.
model:
  encoder: tree_lstm
  framing: ranking
  hidden_channels: 64
  dropout: 0.1
  threshold: 0.15
  top_weight: 3
  learning_rate: 0.02
  weight_decay: 0.1
data:
  batch_size: 64
trainer:
  max_epochs: 45
