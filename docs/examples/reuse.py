"""Use a checkpoint in your own project: python reuse.py CHECKPOINT YOUR_DATA"""

import sys

import lightning
import torch

from lit_symrank import Ranker
from lit_symrank.datamodules import IntegrandDataModule
from lit_symrank.training import RankerModule

checkpoint, data = sys.argv[1:]

ranker = Ranker.load(checkpoint)
first, second = ranker.embed(["x*sin(x)", "x*cos(x)"])
print("similarity:", torch.cosine_similarity(first, second, dim=0).item())

# Keep the encoder, and learn a head for the methods in your data.
module = RankerModule(init_from=checkpoint, freeze_encoder=True)
trainer = lightning.Trainer(max_epochs=10, devices=1, logger=False, enable_checkpointing=False)
trainer.fit(module, IntegrandDataModule(data, batch_size=32))
trainer.save_checkpoint("tuned.ckpt")
print("order:", Ranker.load("tuned.ckpt").rank(["x*ln(x)"])[0])
