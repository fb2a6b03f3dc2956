"""What a little algebra shows about an integrand, as numbers for a model.

Methods often find the same answer and write it differently: expanded, factored, or over one denominator. Which is the
shortest turns on the constants' values, which a tree of tokens hides. So each form is worked out, and measured.
"""

from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lit_symrank.errors import ExpressionError
from lit_symrank.expr.forms import Polynomial, Quotient, TooLargeError, holds, parts, power_rule
from lit_symrank.expr.terms import Call, Product, Sum, Term, TermBuilder
from lit_symrank.expr.tree import MeasuredTree, read_term, term_tree

if TYPE_CHECKING:
    from lit_symrank.expr.tree import Expression

# What each thing adds to a serialised expression, in which a repeated part is a short reference.
_CHARACTERS = {
    "repeated numbers": 2,
    "repeated terms": 2,
    "integers": 3,
    "more digits": 0.5,
    "negative integers": 0,
    "fractions": 1,
    "names": 5,
    "calls": 3,
    "sums": 2,
    "summands": 0,
    "products": 2,
    "factors": 0,
    "polynomials": 4,
    "monomials": 1,
}
_SIZES = np.array(list(_CHARACTERS.values()))
_FORMS = 5
_EARLIER, _LATER = np.array(list(combinations(range(_FORMS), 2))).T
_OF_A_POLYNOMIAL = 15
_MAX_TOKENS = 400

MEASURES = (_FORMS + 2) * len(_CHARACTERS) + _FORMS + 3 * len(_EARLIER) + 2 + 2 * _OF_A_POLYNOMIAL


def measured_tree(expression: "Expression", variable: "Expression | None" = None) -> MeasuredTree:
    """An integrand's tree, with its `MEASURES` numbers. They are all 0 if the algebra would take long."""
    term, name = read_term(expression, variable)
    tree = MeasuredTree(*term_tree(term, name))
    tree.measures = np.zeros(MEASURES, np.float32)
    if len(tree.tokens) <= _MAX_TOKENS:
        with suppress(TooLargeError, ZeroDivisionError, ExpressionError):
            tree.measures[:] = _measures(term, name)
    return tree


def _measures(term: Term, variable: str) -> NDArray[np.float64]:
    quotient = Quotient(term, variable)
    expanded = quotient.expanded()
    integrated = power_rule(expanded, variable)
    forms = (term, expanded, quotient.factored(), integrated, Quotient(integrated, variable).collected())
    counts = np.array([[found[name] for name in _CHARACTERS] for found in (count(form, variable) for form in forms)])
    sizes = counts @ _SIZES
    gaps = sizes[_EARLIER] - sizes[_LATER]
    varying = np.array([holds(kernel, variable) for kernel in quotient.kernels])
    shape = [varying.sum() - 1, (~varying).sum()]
    shape += [*_shape(quotient.numerator, varying), *_shape(quotient.denominator, varying)]
    return np.concatenate(
        [
            np.log1p(counts).ravel() - 1,
            np.tanh((counts[[1, 4]] - counts[[0, 3]]) / 2).ravel(),
            np.log(sizes) - 4,
            gaps.clip(-1, 1),
            np.tanh(gaps / 4),
            2 * np.log(sizes[_EARLIER] / sizes[_LATER]),
            1.5 * np.log1p(shape) - 0.7,
        ]
    )


def count(term: Term, variable: str) -> Counter[str]:
    """How many of each kind of thing a term is made of, with equal parts shared.

    >>> dict(count(read_term("sin(x)/2", "x")[0], "x"))
    {'sums': 1, 'summands': 1, 'fractions': 1, 'integers': 2, 'calls': 1, 'names': 2}
    """
    found, seen, pending = Counter[str](), set(), [term]
    while pending:
        if (term := pending.pop()) in seen:
            found["repeated terms" if isinstance(term, str | tuple) else "repeated numbers"] += 1
            continue
        seen.add(term)
        below = list(parts(term))
        if isinstance(term, str):
            found["names"] += 1
        elif isinstance(term, Call):
            found["calls"] += bool(below)
            below.append(term.name)
        elif isinstance(term, Sum) and _is_polynomial(term, variable):
            found.update(polynomials=1, monomials=len(term.terms))
            below = [variable, *(coefficient for _, coefficient in term.terms)]
        elif isinstance(term, Sum):
            found.update(sums=1, summands=len(term.terms))
        elif isinstance(term, Product) and term.coefficient != 1:
            found.update(sums=1, summands=1)
            below = [TermBuilder().multiply([term._replace(coefficient=1)]), term.coefficient]
        elif isinstance(term, Product):
            found.update(products=1, factors=len(term.factors))
        elif term.denominator != 1:
            found["fractions"] += 1
            below = [term.numerator, term.denominator]
        else:
            found.update({"integers": 1, "more digits": len(str(abs(term))) - 1, "negative integers": int(term < 0)})
        pending += below
    return +found


def _is_polynomial(term: Sum, variable: str) -> bool:
    """With integer coefficients and above the first degree, which algebra systems store as a row of numbers."""
    exponents = [
        dict(part.factors).get(variable) if isinstance(part, Product) and len(part.factors) == 1 else None
        for part, _ in term.terms
        if part not in (1, variable)
    ]
    whole = not any(isinstance(coefficient, Fraction) for _, coefficient in term.terms)
    return whole and bool(exponents) and all(isinstance(each, int) and each > 0 for each in exponents)


def _shape(polynomial: Polynomial, varying: NDArray[np.bool_]) -> list[int]:
    """Its degrees, its kinds of term and its factors."""
    powers = np.array(polynomial.monoms() or [[0] * len(varying)], np.int64)[:, : len(varying)]
    in_x, in_functions, in_constants = powers[:, :1], powers[:, 1:][:, varying[1:]], powers[:, ~varying]
    content, factors = polynomial.factor()
    repeats = [int(times) for factor, times in factors if len(factor) > 1]
    return [
        len(powers),
        *(extreme(each.sum(1)) for each in (in_x, in_functions) for extreme in (np.max, np.min)),
        *(len(set(map(tuple, each.tolist()))) for each in (in_x, in_functions, in_constants)),
        *(len(factors), len(repeats), max(repeats, default=0)),
        max((int(factor.degrees()[0]) for factor, _ in factors), default=0),
        *(content.q > 1, content < 0, abs(content) == 1),
    ]
