"""Expressions compiled to a flat list of operations, which runs on balls or on arrays of doubles."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import acb, ctx
from sympy import Basic, Expr, Symbol
from sympy.core.function import AppliedUndef

from lit_symrank.integration.verifier import primitives
from lit_symrank.integration.verifier.primitives import ADD, FUNCTIONS, MULTIPLY, NAN, SELECT, Doubles, Primitive

ON_VARIABLE, ON_PARAMETERS = 1, 2

_CONSTANTS: dict[Basic, Callable[[], acb]] = {
    sympy.pi: acb.pi,
    sympy.E: lambda: acb(1).exp(),
    sympy.I: lambda: acb(0, 1),
    sympy.true: lambda: acb(1),
    sympy.false: lambda: acb(0),
    **dict.fromkeys((sympy.nan, sympy.zoo, sympy.oo, -sympy.oo), lambda: NAN),
}
_SPELLED_OUT: dict[type, Callable[[Any], Basic]] = {
    sympy.ceiling: lambda node: -sympy.floor(-node.args[0], evaluate=False),
    sympy.frac: lambda node: node.rewrite(sympy.floor, deep=False),
    sympy.Mod: lambda node: node.rewrite(sympy.floor, deep=False),
    sympy.Max: lambda node: reduce(lambda a, b: (a + b + sympy.Abs(a - b, evaluate=False)) / 2, node.args),
    sympy.Min: lambda node: reduce(lambda a, b: (a + b - sympy.Abs(a - b, evaluate=False)) / 2, node.args),
    sympy.KroneckerDelta: lambda node: sympy.Eq(*node.args[:2], evaluate=False),
    sympy.SingularityFunction: lambda node: node.rewrite(sympy.Heaviside),
    sympy.ITE: lambda node: node.to_nnf(),
}


class UncheckableError(Exception):
    """The expression holds something with no numerical value."""


class Step(NamedTuple):
    slot: int
    primitive: Primitive
    inputs: tuple[int, ...]


class Program:
    """Slot 0 holds the variable, the next ones the parameters, and each later one the result of a step."""

    def __init__(self, variable: Symbol, parameters: Sequence[Symbol]) -> None:
        self.steps: list[Step] = []
        self.depends = [ON_VARIABLE, *[ON_PARAMETERS] * len(parameters)]
        self._slots: dict[Basic, int] = {symbol: slot for slot, symbol in enumerate([variable, *parameters])}

    def add(self, node: Basic) -> int:
        """Compile `node`, sharing what is already compiled, and return its slot."""
        slot = self._slots.get(node)
        if slot is None:
            slot = self._slots[node] = self._compile(node)
        return slot

    def needed_for(self, slots: Iterable[int]) -> list[Step]:
        """The steps that `slots` depend on, in order."""
        wanted, needed = set(slots), []
        for step in reversed(self.steps):
            if step.slot in wanted:
                needed.append(step)
                wanted.update(step.inputs)
        return needed[::-1]

    def varying(self, steps: Iterable[Step]) -> list[Step]:
        return [step for step in steps if self.depends[step.slot] & ON_VARIABLE]

    def constants(self, parameters: Sequence[complex]) -> list[acb]:
        """Every slot that is free of the variable, as balls at the current precision."""
        values = [NAN, *map(acb, parameters), *[NAN] * len(self.steps)]
        run_balls([step for step in self.steps if not self.depends[step.slot] & ON_VARIABLE], values)
        return values

    def _emit(self, primitive: Primitive, *inputs: int) -> int:
        slot, depends = len(self.depends), 0
        for source in inputs:
            depends |= self.depends[source]
        self.depends.append(depends)
        self.steps.append(Step(slot, primitive, inputs))
        return slot

    def _apply(self, primitive: Primitive, args: Iterable[Basic]) -> int:
        return self._emit(primitive, *map(self.add, args))

    def _fold(self, primitive: Primitive, slots: Iterable[int]) -> int:
        # Constants first, so that their part of a sum or product is computed once.
        return reduce(partial(self._emit, primitive), sorted(slots, key=lambda slot: self.depends[slot] & ON_VARIABLE))

    def _compile(self, node: Basic) -> int:
        if node.is_Add or node.is_Mul:
            return self._fold(ADD if node.is_Add else MULTIPLY, map(self.add, node.args))
        if node.is_Rational:
            return self._emit(Primitive(lambda: acb(node.p) / node.q))
        if node.is_Pow:
            return self._power(*node.args)
        if known := FUNCTIONS.get((type(node).__name__, len(node.args))):
            return self._apply(known, node.args)
        if node in _CONSTANTS:
            return self._emit(Primitive(_CONSTANTS[node]))
        if type(node) in _SPELLED_OUT:
            return self.add(_SPELLED_OUT[type(node)](node))
        return self._compile_rare(node)

    def _power(self, base: Expr, exponent: Expr) -> int:
        if exponent.is_Integer:
            return self._apply(primitives.integer_power(exponent.p), [base])
        if exponent.is_Rational and exponent.q == 2:
            root = self._apply(primitives.SQUARE_ROOT, [base])
            return root if exponent.p == 1 else self._emit(primitives.integer_power(exponent.p), root)
        return self._apply(primitives.POWER, [base, exponent])

    def _compile_rare(self, node: Basic) -> int:
        if isinstance(node, sympy.Piecewise):
            slot = self.add(sympy.nan)
            for value, condition in reversed(node.args):
                slot = self._emit(SELECT, self.add(condition), self.add(value), slot)
            return slot
        if isinstance(node, sympy.And | sympy.Or | sympy.Not):
            true, false = self.add(sympy.true), self.add(sympy.false)
            slot, *others = map(self.add, node.args)
            for other in others:
                slot = self._emit(SELECT, slot, *((other, false) if isinstance(node, sympy.And) else (true, other)))
            return slot if others else self._emit(SELECT, slot, false, true)
        if isinstance(node, sympy.RootSum):
            return self._root_sum(node)
        if isinstance(node, sympy.hyper):
            return self._apply(
                primitives.hypergeometric(len(node.ap), len(node.bq)), [*node.ap, *node.bq, node.argument]
            )
        if isinstance(node, sympy.meijerg):
            groups = (node.an, node.aother, node.bm, node.bother)
            build = partial(_meijerg, [len(group) for group in groups])
            return self._apply(primitives.through_sympy(build), [*sum(map(tuple, groups), ()), node.argument])
        if isinstance(node, sympy.NumberSymbol | sympy.CRootOf):
            return self._emit(Primitive(partial(primitives.by_sympy, lambda: node)))
        if isinstance(node, sympy.Function) and not isinstance(node, AppliedUndef | sympy.DiracDelta):
            return self._apply(primitives.through_sympy(node.func), node.args)
        raise UncheckableError(f"{type(node).__name__} has no numerical value")

    def _root_sum(self, node: sympy.RootSum) -> int:
        coefficients = [self.add(coefficient) for coefficient in reversed(node.poly.all_coeffs())]
        terms = []
        for index in range(node.poly.degree()):
            root = sympy.Dummy()
            self._slots[root] = self._emit(primitives.polynomial_root(index), *coefficients)
            terms.append(self.add(node.fun.expr.xreplace({node.fun.variables[0]: root})))
        return self._fold(ADD, terms)


def _meijerg(lengths: Sequence[int], *args: Expr) -> Expr:
    remaining = iter(args)
    return sympy.meijerg(*([next(remaining) for _ in range(length)] for length in lengths), args[-1])


def run_balls(steps: Iterable[Step], values: list[acb]) -> None:
    for slot, primitive, inputs in steps:
        if len(inputs) == 2:
            values[slot] = primitive.ball(values[inputs[0]], values[inputs[1]])
        elif len(inputs) == 1:
            values[slot] = primitive.ball(values[inputs[0]])
        else:
            values[slot] = primitive.ball(*[values[source] for source in inputs])


def run_doubles(steps: Iterable[Step], values: dict[int, Doubles]) -> None:
    for slot, primitive, inputs in steps:
        function = primitive.double or partial(_point_by_point, primitive)
        values[slot] = function(*[values[source] for source in inputs])


def _point_by_point(primitive: Primitive, *args: Doubles) -> Doubles:
    def evaluate(*point: complex) -> complex:
        # Special functions take ever longer as their arguments grow.
        if not all(abs(value) < 1e4 for value in point):
            return complex("nan")
        return primitives.to_double(primitive.ball(*map(acb, point)))

    with ctx.workprec(64):
        return np.asarray(np.frompyfunc(evaluate, len(args), 1)(*args), dtype=np.complex128)
