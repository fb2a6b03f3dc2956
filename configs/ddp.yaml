# Every GPU of each node. Give it after a recipe: fit --config configs/maple.yaml --config configs/ddp.yaml
trainer:
  accelerator: auto
  strategy: ddp
  devices: auto
  num_nodes: 1
data:
  # Over all processes together.
  batch_size: 1024
