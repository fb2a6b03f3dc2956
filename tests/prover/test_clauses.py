"""The reader of E's clauses, and the graph made from them."""

import re
from contextlib import suppress

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lit_symrank.errors import InputError
from lit_symrank.nn.spec import Architecture, SymbolSpec
from lit_symrank.nn.symbols import DirectRanker, SymbolNetwork
from lit_symrank.prover.clauses import EQUALITY, ClauseSet
from lit_symrank.prover.graph import clause_graph
from lit_symrank.prover.strategy import Strategy, cheapest_precedence, conjecture_weights

TERMS = st.recursive(
    st.sampled_from(["X1", "X2", "a", "b", "'odd, (name'", '"text"', "42"]),
    lambda terms: st.builds("f({})".format, terms) | st.builds("g({},{},{})".format, terms, terms, terms),
    max_leaves=6,
)
LITERALS = st.one_of(
    st.builds("{}p({},{})".format, st.sampled_from(["", "~"]), TERMS, TERMS),
    st.builds("{}{}{}".format, TERMS, st.sampled_from(["=", "!="]), TERMS),
    st.sampled_from(["q", "~q"]),
)
CLAUSES = st.builds(
    "cnf(c, {}, ({})).".format,
    st.sampled_from(["plain", "negated_conjecture"]),
    st.lists(LITERALS, min_size=1, max_size=3).map("|".join),
)
PROBLEMS = st.lists(CLAUSES, min_size=1, max_size=5).map("\n".join)


def network(advice="weights"):
    torch.manual_seed(0)
    return SymbolNetwork(SymbolSpec(Architecture("gnn", "ranking", 8, 3, 1, 8), advice)).eval()


def written(problem):
    def term(prefix):
        if (symbol := next(prefix)) < 0:
            return f"V{-symbol}"
        arguments = [term(prefix) for _ in range(problem.arities[symbol])]
        if symbol == EQUALITY:
            return "=".join(arguments)
        return problem.names[symbol] + (f"({','.join(arguments)})" if arguments else "")

    return "\n".join(
        f"cnf(c, {'negated_conjecture' if clause.from_conjecture else 'axiom'}, "
        + " | ".join("~" * (not positive) + term(iter(atom)) for positive, atom in clause.literals)
        + ")."
        for clause in problem.clauses
    )


@given(PROBLEMS)
def test_clauses_survive_a_round_trip(text):
    problem = ClauseSet(text)
    again = ClauseSet(written(problem))
    assert len(problem.clauses) == text.count("\n") + 1
    assert (again.clauses, again.names, again.arities) == (problem.clauses, problem.names, problem.arities)


@given(PROBLEMS, st.integers(0, 200), st.integers(0, 3), st.text("(),|~=!'\"X a.", max_size=3))
def test_damaged_clauses_are_read_or_refused(text, place, cut, inserted):
    place %= len(text)
    with suppress(InputError):
        problem = ClauseSet(text[:place] + inserted + text[place + cut :])
        assert np.isfinite(clause_graph(problem).x).all()


@given(PROBLEMS)
def test_names_and_the_order_of_clauses_change_nothing(text):
    swapped = {"a": "zeta", "b": "a", "f": "g", "g": "f", "p": "esk1_2", "X1": "X2", "X2": "Y"}
    renamed = re.sub(r"\b(?:[abfgp]|X[12])\b", lambda name: swapped[name[0]], text)
    problem, other = ClauseSet(text), ClauseSet("\n".join(renamed.splitlines()[::-1]))
    ours, theirs = (network().values(clause_graph(each)) for each in (problem, other))
    places = [other.names.index(swapped.get(name, name)) for name in problem.names]
    np.testing.assert_allclose(theirs[places], ours[: len(places)], atol=1e-4)
    assert ours.min() >= 1


@pytest.mark.parametrize(("one", "other"), [("p(a,b)", "p(b,a)"), ("p(a,a,a,b)", "p(a,a,b,a)"), ("p(a,b)", "~p(a,b)")])
def test_the_order_of_arguments_and_the_sign_count(one, other):
    values = [
        network("precedence").values(clause_graph(ClauseSet(f"cnf(c, plain, q(a)|r(b,b)).\ncnf(d, plain, {each}).")))
        for each in (one, other)
    ]
    assert not np.allclose(values[0][:7], values[1][:7], atol=1e-6)


def test_a_deep_term_needs_no_recursion():
    assert len(clause_graph(ClauseSet(f"cnf(c, plain, p({'f(' * 5000}a{')' * 5000})).")).x) > 5000


@given(st.lists(st.lists(st.integers(-9, 9), min_size=4, max_size=4), min_size=4, max_size=4))
def test_the_direct_ranker_is_reflexive_antisymmetric_and_transitive(numbers):
    weights, a, b, c = torch.tensor(numbers, dtype=torch.float32)
    compare = DirectRanker(4)
    compare.output.weight.data = weights[None]
    assert compare(a, a) == 0
    assert compare(a, b) == -compare(b, a) == compare.score(a) - compare.score(b)
    assert compare(a, c) >= 0 or compare(a, b) < 0 or compare(b, c) < 0


def test_options_name_each_symbol_once_a_queue_and_never_equality():
    problem = ClauseSet("cnf(a, plain, f(X1)=c|p(X1)).\ncnf(b, negated_conjecture, ~p(c)).")
    order = cheapest_precedence(problem, np.array([9, 9, 1, 3, 2]))
    options = Strategy(conjecture_weights(problem), order, queues="layered").options(problem)
    assert "--precedence=c>p>f" in options
    assert [options[-1].count(each) for each in ("f:100", "c:30", "p:30", "$equal")] == [3, 3, 3, 0]


@pytest.mark.parametrize("queues", ["plain", "layered"])
def test_no_option_is_too_long_for_the_system(queues):
    problem = ClauseSet("\n".join(f"cnf(c, plain, a_rather_long_name_{number})." for number in range(8000)))
    weights = np.ones(len(problem.names))
    weights[-1] = 7
    options = Strategy(weights, queues=queues).options(problem)
    assert max(map(len, options)) < 128 * 1024
    assert "name_7999:700" in options[-1]
