# The ranker that guides `steps`, for what `label --task rules` writes. It is small because it runs at every choice.
model:
  encoder: tree_lstm
  framing: ranking
  hidden_channels: 32
  dropout: 0.05
  threshold: 0.15
  learning_rate: 0.01
  weight_decay: 0.2
  top_weight: 0
data:
  objective: time
  batch_size: 64
trainer:
  max_epochs: 20
