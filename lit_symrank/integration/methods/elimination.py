"""Gaussian elimination on whole polynomials, for methods that guess an answer's form."""

from collections.abc import Iterable

from lit_symrank.integration.methods.field import Field
from lit_symrank.integration.methods.fractions import Frac
from lit_symrank.integration.methods.hermite import SPARE
from lit_symrank.integration.methods.search import Unsolved, spend

MAX_TERMS = 3000


def combination_for(field: Field, target: Frac, columns: Iterable[tuple[Frac, Frac]]) -> Frac | None:
    """Given (value, label) pairs, the sum of c*label for constants c with sum(c*value) == target, if there are any.

    Values are polynomials in the generators that vary with x, which come first in a field's order.
    """
    count = 1 + len(field.varying())
    padding = (0,) * (len(field.generators) - count)
    pivots: dict[tuple[int, ...], tuple[Frac, Frac]] = {}

    def eliminate(value: Frac, label: Frac) -> Frac | None:
        """The label at which `value` reaches zero; or None, and what is left becomes a pivot."""
        value = field.reduce(value)
        while value:
            spend((20 + value.terms + label.terms) / 400)
            if value.terms > MAX_TERMS:
                raise Unsolved
            key = tuple(map(int, value.num.monomial(0)[:count]))
            lead = Frac(value.num // field.context.term(1, key + padding), value.den)
            if key not in pivots:
                pivots[key] = value / lead, label / lead
                return None
            value, label = field.reduce(value - pivots[key][0] * lead), label - pivots[key][1] * lead
        return label

    for column in columns:
        eliminate(*column)
    return eliminate(-target, field.zero)


def by_label(field: Field, combination: Frac) -> dict[int, Frac]:
    """The coefficient of each power of SPARE, which is how columns are numbered."""
    parts = field.by_generators(combination, [field.generators.index(SPARE)])
    return {0 if marker == 1 else int(marker.as_base_exp()[1]): weight for marker, weight in parts}


def common_denominator(field: Field, fractions: Iterable[Frac]) -> Frac:
    common = field.one
    for fraction in fractions:
        common *= (fraction * common).denominator
    return common
