"""How good an order of methods is. Methods are tried in order, and the first answer is the one kept."""

import torch
from torch import Tensor

from lit_symrank.nn.losses import Outcomes

MEASURES = ("exact_match", "within_5", "within_10", "attempts", "ndcg")
# Each way of ordering the methods, and the prefix of its logged measures.
POLICIES = {"model": "", "without stage one": "no_stage_one/", "best fixed order": "fixed_order/"}


def first_answer(order: Tensor, outcomes: Outcomes) -> Tensor:
    """`[rows, 1]`: the place in `order` of the first method that answers."""
    return outcomes.answered.gather(1, order).to(torch.uint8).argmax(1, keepdim=True)


def measure(order: Tensor, outcomes: Outcomes) -> Tensor:
    """`[rows, MEASURES]`, meaningful on rows that some method answers. A method that was not run is passed over.

    NDCG's gain is `1 / (1 + rank)` for a method that answers, and 0 for one that does not.

    >>> outcomes = Outcomes(torch.tensor([[100.0, 108.0, torch.nan]]), torch.tensor([[1.0, 1.0, 0.0]]))
    >>> measure(torch.tensor([[2, 1, 0]]), outcomes)
    tensor([[0.0000, 0.0000, 1.0000, 2.0000, 0.6199]])
    """
    first, costs = first_answer(order, outcomes), outcomes.answer_costs
    chosen, lowest = costs.gather(1, order.gather(1, first)), costs.amin(1, keepdim=True)
    tried = (~outcomes.solved.isnan()).gather(1, order).cumsum(1)
    gains = outcomes.answered / (1 + outcomes.ranks)
    places = torch.arange(1, order.shape[1] + 1, device=order.device)
    gained = (gains.gather(1, order) / torch.log2(tried.clamp(min=1) + 1)).sum(1, keepdim=True)
    ideal = (gains.sort(1, descending=True).values / torch.log2(places + 1)).sum(1, keepdim=True)
    within = [chosen * 100 <= lowest * percent for percent in (105, 110)]
    return torch.cat([chosen == lowest, *within, tried.gather(1, first), gained / ideal], dim=1)
