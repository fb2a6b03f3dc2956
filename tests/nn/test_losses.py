import math

import pytest
import torch

from lit_symrank.nn.losses import Outcomes, framing_loss, pairwise_loss, ranking_loss, regression_loss, timing_loss
from lit_symrank.nn.network import Prediction, two_stage_order

FAILED, UNKNOWN = (math.nan, 0), (math.nan, math.nan)


def outcomes(*methods):
    """A number is an answer of that cost; a pair is (cost, solved)."""
    pairs = [method if isinstance(method, tuple) else (method, 1) for method in methods]
    return Outcomes(*torch.tensor(pairs, dtype=torch.float32).T[:, None])


def softplus(value):
    return math.log1p(math.exp(value))


def test_worked_example():
    # Ranks are 1, 0 and 2; the failed method's score plays no part.
    loss = ranking_loss(torch.tensor([[0.5, 2.0, 1.0, 9.0]]), outcomes(20, 10, 30, FAILED))
    expected = softplus(0.5 - 2) / math.log2(2.5) + softplus(1 - 2) / math.log2(3) + softplus(1 - 0.5) / math.log2(3.5)
    assert loss.item() == pytest.approx(expected)


def test_equal_sizes_share_a_rank_and_form_no_pair():
    labels = outcomes(10, 10, 30)
    assert labels.ranks.tolist() == [[0, 0, 2]]
    expected = (softplus(-1) + softplus(-3)) / math.log2(3)
    assert ranking_loss(torch.tensor([[1.0, 3.0, 0.0]]), labels).item() == pytest.approx(expected)


@pytest.mark.parametrize("labels", [(7, 7, 7), (7, FAILED, FAILED), (FAILED,) * 3, (7, UNKNOWN, UNKNOWN)])
def test_a_row_with_no_ordered_pair_teaches_stage_two_nothing(labels):
    scores = torch.tensor([[1.0, -2.0, 3.0]], requires_grad=True)
    loss = ranking_loss(scores, outcomes(*labels))
    loss.backward()
    assert loss.item() == 0
    assert scores.grad.tolist() == [[0, 0, 0]]


def test_a_timeout_loses_only_to_answers_below_its_bound():
    assert outcomes(1, 9, (5, 0)).beats[0].tolist() == [[False, True, True], [False] * 3, [False] * 3]


def test_regression_does_not_mind_a_prediction_above_a_bound():
    labels = outcomes(1, (5, 0))
    low, high, higher = (regression_loss(torch.tensor([[0.0, score]]), labels).item() for score in (0.0, -20.0, -40.0))
    assert low > high == higher


@pytest.mark.parametrize("framing", ["classification", "regression", "ranking"])
@pytest.mark.parametrize("others", [(3, 0, FAILED), (FAILED,) * 3, (UNKNOWN,) * 3, (0, 0, 0)])
def test_a_method_that_was_not_run_gets_no_gradient(framing, others):
    outputs = torch.linspace(-50, 50, 8).view(2, 1, 4).requires_grad_()
    framing_loss(framing, Prediction(*outputs), outcomes(UNKNOWN, *others)).backward()
    assert outputs.grad.isfinite().all()
    assert not outputs.grad[:, :, 0].any()


def test_pairwise_loss_is_cross_entropy_against_the_target():
    margins, targets = torch.linspace(-30, 30, 13), torch.linspace(0, 1, 13)
    expected = torch.nn.functional.binary_cross_entropy_with_logits(margins, targets, reduction="none")
    torch.testing.assert_close(pairwise_loss(margins, targets), expected)


def test_methods_predicted_to_work_always_come_first():
    scores, solves = torch.randn(2, 200, 6, generator=torch.Generator().manual_seed(0)) * 100
    for order, row_scores, row_solves in zip(
        two_stage_order(Prediction(scores, solves), 0.5), scores, solves, strict=True
    ):
        passed = [method for method in range(6) if row_solves[method] >= 0]
        assert order[: len(passed)].tolist() == sorted(passed, key=lambda method: -row_scores[method])
        assert sorted(order.tolist()) == list(range(6))


def test_a_stopped_methods_time_is_only_a_lower_bound():
    times = Outcomes(torch.tensor([[1.0, 1.0, torch.nan]]), torch.tensor([[1.0, 0.0, 1.0]]))
    too_long, too_short = (timing_loss(torch.full((1, 3), guess), times).item() for guess in (0.5, -0.5))
    assert (too_long, too_short) == (0.125, 0.25)
