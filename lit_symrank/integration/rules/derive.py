"""From an integrand to a derivation whose answer has passed the verifier. It runs in a worker."""

import time
from math import inf

from sympy import Expr, Symbol

from lit_symrank import shipped
from lit_symrank.integration.finish import finish
from lit_symrank.integration.floats import rationalise, with_floats_of
from lit_symrank.integration.methods.search import Unsolved
from lit_symrank.integration.rules.derivation import Derivation
from lit_symrank.integration.rules.guide import Guide
from lit_symrank.integration.rules.search import MAX_NODES, ROUNDS, Order, Search
from lit_symrank.integration.rules.step import Step

SHIPPED_GUIDE = Guide(shipped.PORTABLE_RULE_RANKER)


def derive(
    integrand: Expr, x: Symbol, order: Order = SHIPPED_GUIDE, max_nodes: int = MAX_NODES, seconds: float = inf
) -> Derivation:
    deadline, f, nodes = time.monotonic() + seconds, rationalise(integrand), 0
    # Few derivations are wrong, so their steps are checked one by one only after the answer has failed.
    for accept in (None, _is_right):
        search = Search(f, x, order, max_nodes - nodes, deadline, accept)
        root, nodes = search.run(), nodes + search.nodes
        if root is None:
            break
        if (answer := finish(f, root.answer, x).answer) is not None:
            return Derivation(integrand, x, with_floats_of(integrand, answer), root, nodes)
    limit = "time" if time.monotonic() > deadline else "nodes" if nodes > max_nodes else None
    return Derivation(
        integrand, x, nodes=nodes, failure=f"out of {limit}" if limit else "no rules lead to a right answer"
    )


def _is_right(step: Step) -> bool:
    return finish(step.integrand, step.answer, step.variable).answer is not None


def by_rules(f: Expr, x: Symbol, max_nodes: int) -> Expr:
    """The search as a method of the portfolio, which verifies the answer and has SymPy's slow rules already."""
    root = Search(f, x, SHIPPED_GUIDE, max_nodes).run(ROUNDS[:-1])
    if root is None:
        raise Unsolved
    return root.answer
