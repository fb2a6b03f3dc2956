"""The size of an answer, which is what methods are ranked by."""

from sympy import Basic


def dag_size(expression: Basic) -> int:
    """The number of distinct subexpressions.

    >>> from sympy import sin
    >>> from sympy.abc import x
    >>> dag_size(sin(x) ** 2 + sin(x))  # the sum, the power, sin(x), x and 2
    5
    """
    seen = {expression}
    pending = [expression]
    while pending:
        for part in pending.pop().args:
            if part not in seen:
                seen.add(part)
                pending.append(part)
    return len(seen)
