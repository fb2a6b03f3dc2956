"""What differs between ranking integration methods or rules, and ranking a prover's clauses or precedences."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lit_symrank.datamodules import IntegrandDataModule, ProblemDataModule
from lit_symrank.datamodules.batches import Batch, BatchDataset
from lit_symrank.datamodules.pairs import PairBatch
from lit_symrank.errors import InputError
from lit_symrank.nn.losses import framing_loss, pairwise_loss, timing_loss
from lit_symrank.nn.network import Prediction, RankingNetwork
from lit_symrank.nn.spec import Architecture, ModelSpec, SymbolSpec
from lit_symrank.nn.storage import Network
from lit_symrank.nn.symbols import SymbolNetwork
from lit_symrank.training.fixed_order import best_fixed_order
from lit_symrank.training.metrics import MEASURES, POLICIES, measure

_FIXED_ORDER_ROWS = 100_000
_HEAD_OF_QUEUE = 0.05


class Evaluation(NamedTuple):
    """
    Attributes:
        values: `[rows, 1 + policies * measures]`: the loss, and each policy's measures.
        counted: `[rows]`: those that the means are over.
        orders: `[rows, policies, methods]`, where there are methods.
    """

    values: Tensor
    counted: Tensor
    orders: Tensor | None = None


class IntegrandTask:
    data_class, network_class = IntegrandDataModule, RankingNetwork
    usual_encoder = "tree_lstm"
    policies, measures = POLICIES, MEASURES

    def __init__(self, network: RankingNetwork, top_weight: float) -> None:
        self.network, self._top_weight = network, top_weight
        self._fixed_order = torch.tensor([network.spec.methods.index(name) for name in network.spec.fixed_order])

    @staticmethod
    def new_network(
        architecture: Architecture,
        data: IntegrandDataModule,
        options: Mapping[str, Any],
        provenance: dict[str, Any],
        source: RankingNetwork | None,
    ) -> RankingNetwork:
        rows, methods = data.splits.train, options["methods"] or data.corpus.methods
        dataset = BatchDataset(data.corpus, methods)
        if not dataset.present.all():
            raise InputError(f"{data.path}: has no method {', '.join(np.array(methods)[~dataset.present])}")
        if architecture.algebra and data.corpus.tree_of is not None:
            raise InputError(f"{data.path}: holds rules, and algebra is for ranking methods")
        order = best_fixed_order(dataset.outcomes(rows[:: len(rows) // _FIXED_ORDER_ROWS + 1]))
        spec = ModelSpec(
            architecture,
            methods,
            options["threshold"],
            fixed_order=[methods[number] for number in order],
            trained_tokens=data.corpus.forest.distinct_tokens(dataset.trees(rows)[0]),
            timed=data.corpus.times is not None,
            provenance=provenance,
        )
        if source is None:
            return RankingNetwork(spec, options["dropout"])
        trained = {*source.spec.trained_tokens, *([] if options["freeze_encoder"] else spec.trained_tokens)}
        spec = replace(spec, vocabulary=source.spec.vocabulary, trained_tokens=sorted(trained))
        network = RankingNetwork(spec, options["dropout"])
        network.inherit(source)
        return network

    def predict(self, batch: Batch, averaged: bool = True) -> Prediction:
        prediction: Prediction = self.network(batch.trees, averaged)
        if batch.tree_of is None:
            return prediction
        return Prediction(
            *(each.gather(-2, batch.tree_of.expand(*each.shape[:-2], -1, -1)) for each in prediction.outputs())
        )

    def losses(self, batch: Batch) -> Tensor:
        return self._losses(self.predict(batch, averaged=False), batch).mean(0)

    def evaluate(self, batch: Batch) -> Evaluation:
        prediction = self.predict(batch)
        self._fixed_order = self._fixed_order.to(prediction.scores.device)
        orders = [self.network.order(prediction, stage_one) for stage_one in (True, False)]
        orders.append(self._fixed_order.expand_as(prediction.scores))
        values = [self._losses(prediction, batch)[:, None], *(measure(order, batch.outcomes) for order in orders)]
        return Evaluation(torch.cat(values, dim=1), batch.outcomes.answered.any(1), torch.stack(orders, dim=1))

    def _losses(self, prediction: Prediction, batch: Batch) -> Tensor:
        losses = framing_loss(self.network.spec.architecture.framing, prediction, batch.outcomes, self._top_weight)
        if prediction.log_seconds is None or batch.times is None:
            return losses
        return losses + timing_loss(prediction.log_seconds, batch.times)


class ProverTask:
    data_class, network_class = ProblemDataModule, SymbolNetwork
    usual_encoder = "gnn"
    policies, measures = {"model": "", "E's default": "baseline/"}, ("pair_accuracy",)

    def __init__(self, network: SymbolNetwork) -> None:
        self.network = network

    @staticmethod
    def new_network(
        architecture: Architecture,
        data: ProblemDataModule,
        options: Mapping[str, Any],
        provenance: dict[str, Any],
        source: SymbolNetwork | None,
    ) -> SymbolNetwork:
        if architecture.framing != "ranking" or options["methods"] or architecture.algebra or architecture.members > 1:
            raise InputError("framing, methods, algebra and members are for integrands, not for a prover's runs")
        network = SymbolNetwork(SymbolSpec(architecture, data.advice, provenance), options["dropout"])
        if source is not None:
            network.load_state_dict(source.state_dict())
        return network

    def losses(self, batch: PairBatch) -> Tensor:
        return self._losses(self._margins(batch), batch)

    def evaluate(self, batch: PairBatch) -> Evaluation:
        margins = self._margins(batch)
        own, rivals = ((items * batch.baseline[:, None]).sum(-1) for items in (batch.first, batch.second))
        width = margins.shape[-1]
        baseline = (rivals[..., None] if width == 1 else rivals[:, None, :width]) - own[..., None]
        # The first of a pair is the better. A tie is half right.
        accuracies = [((each.sign() + 1) / 2).mean((1, 2)) for each in (margins, baseline)]
        return Evaluation(torch.stack([self._losses(margins, batch), *accuracies], dim=1), batch.importance > 0)

    def _margins(self, batch: PairBatch) -> Tensor:
        return self.network.margins(batch.graph, batch.symbols, batch.first, batch.second)

    def _losses(self, margins: Tensor, batch: PairBatch) -> Tensor:
        losses = pairwise_loss(margins, batch.targets[..., None]).mean(-1)
        if self.network.spec.advice == "weights":
            # About the logarithm of a clause's place in the queue, so that the top of it matters most.
            losses = (losses / _HEAD_OF_QUEUE).log1p()
        return losses.mean(1) * batch.importance


Task = IntegrandTask | ProverTask


def task_for(network: Network, top_weight: float) -> Task:
    return ProverTask(network) if isinstance(network, SymbolNetwork) else IntegrandTask(network, top_weight)
