# One size and one budget for every encoder and framing: about two minutes a run, start-up and testing included.
model:
  hidden_channels: 48
  num_layers: 3
  num_heads: 4
  feedforward_channels: 96
  dropout: 0.1
  top_weight: 0
data:
  batch_size: 64
trainer:
  max_epochs: -1
budget:
  seconds: 100
