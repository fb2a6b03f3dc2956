"""Losses as pure functions. Each gives one value a row, and none branches on a tensor's values."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lit_symrank.nn.network import Prediction
from lit_symrank.nn.spec import Framing


class Outcomes(NamedTuple):
    """How each method did, both `[rows, methods]`, with the values that `corpus.rows.Row` describes."""

    costs: Tensor
    solved: Tensor

    @property
    def answered(self) -> Tensor:
        return self.solved == 1

    @property
    def answer_costs(self) -> Tensor:
        """Infinite where there is no answer."""
        return torch.where(self.answered, self.costs, torch.inf)

    @property
    def best(self) -> Tensor:
        """True for every method that ties for the lowest cost."""
        costs = self.answer_costs
        return self.answered & (costs == costs.amin(-1, keepdim=True))

    @property
    def beats(self) -> Tensor:
        """`[rows, i, j]`: i answered at less than j's cost, or than the lower bound on it."""
        return self.answer_costs[..., :, None] < self.costs[..., None, :]

    @property
    def ranks(self) -> Tensor:
        """How many methods beat each one, so that the best has rank 0 and equal costs share a rank."""
        return self.beats.sum(-2)


def pairwise_loss(margins: Tensor, targets: Tensor | float = 1.0) -> Tensor:
    """RankNet's cross-entropy, given `score(i) - score(j)` and the probability that i belongs before j."""
    return F.softplus(-margins) + (1 - targets) * margins


def ranking_loss(scores: Tensor, outcomes: Outcomes) -> Tensor:
    """Section 5.2 of the paper: RankNet over the pairs whose order is known, weighted towards the top as NDCG is.

    >>> ranking_loss(torch.zeros(1, 2), Outcomes(torch.tensor([[10.0, 20.0]]), torch.ones(1, 2)))  # ln 2 / log2 2.5
    tensor([0.5243])
    """
    beats = outcomes.beats
    ranks = beats.sum(-2)
    weights = beats / torch.log2((ranks[..., :, None] + ranks[..., None, :]) / 2 + 2)
    return (weights * pairwise_loss(scores[..., :, None] - scores[..., None, :])).sum((-1, -2))


def top_loss(scores: Tensor, outcomes: Outcomes) -> Tensor:
    """Minus the log of the chance that a best method comes first, under a softmax over those that answer.

    >>> top_loss(torch.zeros(1, 3), Outcomes(torch.tensor([[10.0, 20.0, torch.nan]]), torch.tensor([[1.0, 1.0, 0.0]])))
    tensor([0.6931])
    """
    every, best = (scores.masked_fill(~kept, _NEVER).logsumexp(-1) for kept in (outcomes.answered, outcomes.best))
    return every - best


# Not minus infinity, which would make a row with no answer NaN.
_NEVER = -1e4


def regression_loss(scores: Tensor, outcomes: Outcomes) -> Tensor:
    """Squared error of `-scores` as log costs. A lower bound is penalised only from below.

    Costs are taken relative to the row's mean, which the order does not depend on, so that their unit does not matter.
    """
    known = ~outcomes.costs.isnan()
    costs = outcomes.costs.nan_to_num(0.0)
    logs = torch.log(costs / costs.amax(-1, keepdim=True).clamp(min=1e-30) + 1e-4) * known
    errors = logs - logs.sum(-1, keepdim=True) / known.sum(-1, keepdim=True).clamp(min=1) + scores / _SCORE_PER_LOG
    return (torch.where(outcomes.answered, errors, errors.clamp(min=0)) * known * _SCORE_PER_LOG).square().sum(-1)


# Sizes differ by tens of percent; this puts their errors on the scale of stage one's.
_SCORE_PER_LOG = 4.0


def timing_loss(log_seconds: Tensor, times: Outcomes) -> Tensor:
    """Huber error of the predicted log time. A method that was stopped is penalised only from below."""
    errors = times.costs.nan_to_num(1.0).log() - log_seconds
    errors = torch.where(times.answered, errors, errors.clamp(min=0)) * ~times.costs.isnan()
    return F.huber_loss(errors, torch.zeros_like(errors), reduction="none").sum(-1)


def _binary_loss(logits: Tensor, targets: Tensor, outcomes: Outcomes) -> Tensor:
    losses = F.binary_cross_entropy_with_logits(logits, targets.to(logits.dtype).expand_as(logits), reduction="none")
    return (losses * ~outcomes.solved.isnan()).sum(-1)


def framing_loss(framing: Framing, prediction: Prediction, outcomes: Outcomes, top_weight: float = 0.0) -> Tensor:
    """The training loss. A method that was not run adds nothing to it."""
    if framing == "classification":
        return _binary_loss(prediction.scores, outcomes.best, outcomes)
    loss = _binary_loss(prediction.solves, outcomes.answered, outcomes)
    if framing == "regression":
        return loss + regression_loss(prediction.scores, outcomes)
    loss = loss + ranking_loss(prediction.scores, outcomes)
    return loss + top_weight * top_loss(prediction.scores, outcomes) if top_weight else loss
