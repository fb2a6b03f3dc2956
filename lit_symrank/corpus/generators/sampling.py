"""One sample of one generator: a function of the seed and its index alone, run in a worker."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import sympy
from sympy import Expr

from lit_symrank.corpus.generators import calculus, fields, shapes
from lit_symrank.corpus.generators.trees import GROUPS, Draw, X
from lit_symrank.expr import skeleton
from lit_symrank.integration.verifier import verify

GENERATORS: dict[str, Callable[[Draw], calculus.Pair | None]] = {
    "FWD": calculus.forward,
    "BWD": calculus.backward,
    "IBP": calculus.by_parts,
    "SUB": calculus.substitution,
    "RISCH": fields.risch,
    "LIOUVILLE": fields.liouville,
    "SHAPES": shapes.shapes,
}
_UNFIT = (sympy.I, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.Derivative, sympy.Subs, sympy.re, sympy.AccumBounds)
_LONGEST_INTEGRAL = 4
"""Times the longest integrand."""


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    symbolic: float = 0.25
    """The share of draws in which coefficients may be symbols."""
    special: float = 0.15
    """The share of draws with special functions. RISCH has none."""
    max_tokens: int = 200


class Sample(NamedTuple):
    integrand: str
    integral: str
    source: str
    group: str | None
    """The group of special functions in it, if any."""
    tokens: tuple[str, ...]
    """The integrand's skeleton."""


def sample(generator: str, index: int, recipe: Recipe) -> Sample | None:
    """A verified pair with an integrand that is real somewhere, or None if this draw gives none."""
    rng = random.Random(f"{recipe.seed} {generator} {index}")
    symbolic = rng.random() < recipe.symbolic
    group = rng.choice(list(GROUPS)) if rng.random() < recipe.special and generator != "RISCH" else None
    pair = GENERATORS[generator](Draw(rng, symbolic, group))
    if pair is None or not pair[0].has(X) or pair[0].has(*_UNFIT):
        return None
    f, integral = pair
    tokens = skeleton(f, X)
    if len(tokens) > recipe.max_tokens or len(skeleton(integral, X)) > _LONGEST_INTEGRAL * recipe.max_tokens:
        return None
    if not verify(f, integral, X).on_real_line:
        return None
    return Sample(_text(f), _text(integral), generator, group, tokens)


def _text(expr: Expr) -> str:
    return str(sympy.sstr(expr, order="none"))  # Sorting the terms would take as long as verifying them.
