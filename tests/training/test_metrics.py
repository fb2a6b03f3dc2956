import math
from itertools import permutations

import pytest
import torch

from lit_symrank.nn.losses import Outcomes
from lit_symrank.training.fixed_order import best_fixed_order
from lit_symrank.training.means import ExactMean
from lit_symrank.training.metrics import measure

NAN = math.nan
ROW = Outcomes(torch.tensor([[100, 105, 110, 111, NAN, NAN]]), torch.tensor([[1, 1, 1, 1, 0, NAN]]))


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ([0, 1, 2, 3, 4, 5], [1, 1, 1, 1]),
        ([1, 0, 2, 3, 4, 5], [0, 1, 1, 1]),
        ([4, 2, 0, 1, 3, 5], [0, 0, 1, 2]),
        ([5, 4, 3, 0, 1, 2], [0, 0, 0, 2]),
    ],
)
def test_the_first_answer_is_judged_and_methods_not_run_are_passed_over(order, expected):
    assert measure(torch.tensor([order]), ROW)[0, :4].tolist() == expected


def test_ndcg():
    assert measure(torch.tensor([[5, 0, 1, 2, 3, 4]]), ROW)[0, 4] == pytest.approx(1)
    two = Outcomes(torch.tensor([[1.0, 2.0]]), torch.ones(1, 2))
    assert measure(torch.tensor([[1, 0]]), two)[0, 4] == pytest.approx(
        (0.5 + 1 / math.log2(3)) / (1 + 0.5 / math.log2(3))
    )


def test_means_do_not_depend_on_batching_and_skip_uncounted_rows():
    values = torch.rand(101, 2, generator=torch.Generator().manual_seed(0))
    values[0] = NAN
    whole, pieces = ExactMean(2), ExactMean(2)
    whole.update(values, ~values[:, 0].isnan())
    for piece in values.flip(0).split(7):
        pieces.update(piece, ~piece[:, 0].isnan())
    assert torch.equal(whole.compute(), pieces.compute())
    torch.testing.assert_close(whole.compute().float(), values[1:].mean(0))


def test_a_specialist_goes_before_a_more_frequent_winner():
    costs = torch.tensor([[5, NAN]] * 8 + [[5, 1]] * 2)
    assert best_fixed_order(Outcomes(costs, (~costs.isnan()).float())) == [1, 0]


@pytest.mark.parametrize("seed", range(5))
def test_the_fixed_order_is_about_as_good_as_any(seed):
    torch.manual_seed(seed)
    solved = torch.rand(300, 4) < torch.rand(4)
    labels = Outcomes(torch.where(solved, torch.randint(5, (300, 4)) + torch.randint(3, (4,)), NAN), solved.float())

    def hits(order):
        return measure(torch.tensor(order).expand(300, 4), labels)[solved.any(1), 0].sum()

    assert hits(best_fixed_order(labels)) >= 0.99 * max(map(hits, permutations(range(4))))
