"""The baseline: the one order of methods that most often meets a best answer first."""

import numpy as np

from lit_symrank.nn.losses import Outcomes


def best_fixed_order(outcomes: Outcomes) -> list[int]:
    """Start from the most frequent winners, and move one method at a time to its best place while that helps."""
    answered, best = outcomes.answered.numpy(), outcomes.best.numpy().astype(np.int64)
    rows, methods = answered.shape
    order: list[int] = np.argsort(-best.sum(0), kind="stable").tolist()
    improved = methods > 1
    while improved:
        improved = False
        for method in list(order):
            others = [other for other in order if other != method]
            first = answered[:, others].argmax(1)
            contested = answered[:, method] & answered[:, others].any(1)
            # The method decides a contested row if it is placed at or before that row's first other answer.
            gain = (best[:, method] - best[:, others][np.arange(rows), first]) * contested
            gain_at = np.bincount(first, gain, minlength=methods)[::-1].cumsum()[::-1]
            # Of equally good places the last, so that a method that seldom answers does not waste attempts.
            place = methods - 1 - int(gain_at[::-1].argmax())
            if gain_at[place] > gain_at[order.index(method)]:
                order, improved = [*others[:place], method, *others[place:]], True
    return order
