"""The values at which parameters are tried."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Expr, Symbol

from lit_symrank.integration.verifier.breakpoints import edge_values
from lit_symrank.integration.verifier.program import ON_PARAMETERS, Program, run_doubles

_FACTS = frozenset(
    ("positive", "negative", "zero", "real", "imaginary", "integer", "even", "odd", "prime", "composite")
)
_CANDIDATES = 400
_MOST_EXTRA = 16
_MOST_DEGENERATE = 48

Facts = frozenset[tuple[str, bool]]
Values = tuple[complex, ...]


class Setting(NamedTuple):
    values: Values
    """Exact as doubles."""
    degenerate: bool
    """Whether the answer may be undefined here."""


def choose_settings(program: Program, parameters: Sequence[Symbol], expressions: Sequence[Expr]) -> list[Setting]:
    """Every pattern of signs that the assumptions allow, each side of each branch point, and degenerate values."""
    if not parameters:
        return [Setting((), False)]
    facts = tuple(frozenset(item for item in p.assumptions0.items() if item[0] in _FACTS) for p in parameters)
    usual, candidates = _generic(facts)
    generic = [*usual, *_across_branch_points(program, usual, candidates)]
    whole = any(parameter.is_integer or parameter.is_zero for parameter in parameters)
    settings = [Setting(values, whole) for values in dict.fromkeys(generic)]
    # Without a step in the parameters, an answer that is finite at a special value is right there by continuity.
    if any(step.primitive.steps and program.depends[step.slot] & ON_PARAMETERS for step in program.steps):
        special = dict.fromkeys(_degenerate(parameters, usual, expressions))
        allowed = [values for values in special if all(map(_allows, facts, values))]
        settings += [Setting(values, True) for values in allowed[:_MOST_DEGENERATE]]
    return settings


@lru_cache(maxsize=4096)
def _allows(facts: Facts, value: complex) -> bool:
    number = sympy.Rational(value.real) + sympy.I * sympy.Rational(value.imag) if facts else None
    return all(getattr(number, f"is_{fact}") == truth for fact, truth in facts)


def _draw(facts: Facts, sign: int, size: float, rng: random.Random) -> complex:
    """A value that `facts` allow, as near as they permit to `sign * size`."""
    size = (int(size * 2**20) | 1) / 2**20
    whole = int(2 * size) + rng.randint(1, 2)
    options = [size, *range(whole, whole + 40), size * 1j, size * (0.75 + 0.5j), 0]
    return next((s * value for value in options for s in (sign, -sign) if _allows(facts, s * value)), size)


@lru_cache(maxsize=256)
def _generic(facts: tuple[Facts, ...]) -> tuple[list[Values], list[Values]]:
    """The settings always tried, and a wider pool from which to fill their gaps."""
    rng, count = random.Random(0), len(facts)
    rows = {1: 4, 2: 8, 3: 16}.get(count, 16 if count == 4 else 32)
    # Past five parameters each sign is the parity of some bits of the row, so any three meet in all eight ways.
    masks = sorted((mask for mask in range(1, 32) if mask.bit_count() % 2), key=int.bit_count)
    usual = []
    for row in range(rows):
        order = row >> min(count, 4)
        sizes = [rng.uniform(0.3, 0.9) if (order + i) % 2 else rng.uniform(1.2, 3.5) for i in range(count)]
        if count > 2:
            sizes = [rng.choice((size, rng.uniform(0.3, 3.5))) for size in sizes]
        signs = [(-1) ** (row & masks[i % len(masks)]).bit_count() for i in range(count)]
        usual.append(tuple(_draw(*each, rng) for each in zip(facts, signs, sizes, strict=True)))
    pools = [[_draw(each, (-1) ** i, 10 ** rng.gauss(0, 0.3 + i / 24), rng) for i in range(48)] for each in facts]
    candidates = [tuple(rng.choice(pool) for pool in pools) for _ in range(_CANDIDATES)]
    return usual, sorted(candidates, key=lambda values: max(abs(np.log(abs(value) + 1e-9)) for value in values))


def _across_branch_points(program: Program, usual: list[Values], candidates: list[Values]) -> list[Values]:
    """Settings that give a quantity such as `b**2 - 4*a*c` under a root a sign that the usual ones miss."""
    watched = [step for step in program.steps if step.primitive.edges and program.depends[step.slot] == ON_PARAMETERS]
    steps = program.needed_for(slot for step in watched for slot in step.inputs)
    if not steps or any(step.inputs and not step.primitive.double for step in steps):
        return []
    pool = [*usual, *candidates]
    values = dict(enumerate(np.array(pool, np.complex128).T, start=1))
    run_doubles(steps, values)
    signs = np.stack(np.broadcast_arrays(values[1], *edge_values(watched, values))[1:]).real > 0
    _, first = np.unique(np.packbits(signs, axis=0), axis=1, return_index=True)
    return [pool[index] for index in sorted(first) if index >= len(usual)][:_MOST_EXTRA]


def _degenerate(parameters: Sequence[Symbol], usual: list[Values], expressions: Sequence[Expr]) -> Iterator[Values]:
    # Powers of two as well, for which a quotient such as `b**2/(4*c)` is exact.
    twos: Values = tuple(2.0 ** (i % 3) for i in range(len(parameters)))
    bases = [dict(zip(parameters, values, strict=True)) for values in (usual[0], usual[-1], twos)]
    zeros = {atom.lhs - atom.rhs for each in expressions for atom in each.atoms(sympy.core.relational.Relational)}
    zeros |= {atom.args[0] for each in expressions for atom in each.atoms(sympy.sign, sympy.Heaviside)}
    ordered = [zero for zero in sorted(zeros, key=sympy.default_sort_key) if zero.free_symbols <= set(parameters)]
    changes: list[dict[Symbol, Expr]] = [{parameter: sympy.S.Zero} for parameter in parameters]
    changes += [change for zero in ordered for change in _solutions(zero)]
    changes += [{**a, **b} for a, b in combinations(changes[:12], 2) if a.keys() != b.keys()]
    changes += [{parameter: sympy.Integer(unit)} for parameter in parameters for unit in (1, -1)]
    for change in changes:
        for base in bases:
            exact = {symbol: sympy.Rational(value.real) for symbol, value in base.items()}
            for symbol, value in change.items():
                exact[symbol] = value.xreplace(exact)
            if all(value.is_Rational and value.q.bit_count() == 1 for value in exact.values()):
                yield tuple(map(float, exact.values()))
                break


def _solutions(zero: Expr) -> Iterator[dict[Symbol, Expr]]:
    """Ways to make `zero` vanish by setting one parameter to a rational function of the others."""
    for factor in sympy.Mul.make_args(sympy.factor(zero.as_numer_denom()[0])):
        base = factor.as_base_exp()[0]
        for symbol in sorted(base.free_symbols, key=str):
            slope = base.diff(symbol)
            if slope != 0 and not slope.has(symbol):
                yield {symbol: -base.subs(symbol, 0) / slope}
                break
