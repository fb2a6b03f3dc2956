import json
import random

import pytest
import sympy

from lit_symrank.corpus.generators import GENERATORS, Recipe, generate
from lit_symrank.corpus.generators.budget import within_calls
from lit_symrank.corpus.generators.calculus import differentiated
from lit_symrank.corpus.generators.trees import GROUPS, Draw, X
from lit_symrank.errors import InputError
from lit_symrank.expr import skeleton
from lit_symrank.expr.symbolic import parse_sympy
from lit_symrank.integration import workers
from lit_symrank.integration.verifier import verify


@pytest.mark.parametrize("name", GENERATORS)
def test_pairs_are_distinct_and_right_as_written(name):
    samples = list(generate(5, [name], Recipe(seed=3), jobs=1))
    assert {sample.source for sample in samples} == {name}
    assert len({skeleton(sample.integrand, "x") for sample in samples}) == 5
    assert all(verify(parse_sympy(sample.integrand), parse_sympy(sample.integral), X) for sample in samples)


def test_the_seed_alone_decides_the_file(cli, tmp_path):
    cli("generate", "--count=14", "--output=a.jsonl", "--jobs=1")
    workers.POOL.close()
    cli("generate", "--count=14", "--output=b.jsonl", "--jobs=2")
    text = (tmp_path / "a.jsonl").read_text()
    assert text == (tmp_path / "b.jsonl").read_text()
    assert [json.loads(line)["source"] for line in text.splitlines()] == 2 * list(GENERATORS)
    by_seed = [cli("generate", "--count=3", "--generators=bwd", f"--seed={seed}").out for seed in (1, 2)]
    assert by_seed[0] != by_seed[1]


def test_shares_of_symbolic_and_special_draws():
    def drawn(**shares):
        return [parse_sympy(sample.integral) for sample in generate(20, ["BWD"], Recipe(**shares), jobs=1)]

    plain = drawn(symbolic=0, special=0)
    assert all(integral.free_symbols == {X} for integral in plain)
    assert all("elementary" in type(call).__module__ for each in plain for call in each.atoms(sympy.Function))
    assert sum(integral.free_symbols != {X} for integral in drawn(symbolic=1, special=0)) >= 8
    assert all(sample.group for sample in generate(5, ["LIOUVILLE"], Recipe(special=1), jobs=1))


@pytest.mark.parametrize("group", GROUPS)
def test_every_group_of_special_functions_gives_verified_pairs(group):
    pairs = (differentiated(Draw(random.Random(seed), group=group).expression(1)) for seed in range(30))
    assert any(f.has(X) and verify(f, integral, X) for f, integral in pairs)


def test_the_limit_on_work_cuts_an_endless_computation():
    def endless():
        while True:
            sympy.expand((X + 1) ** 2)

    assert workers.call(within_calls, 10_000, endless, cpu_limit=20) is None
    assert workers.call(within_calls, 10_000, lambda: X + 1, cpu_limit=20) == X + 1


def test_a_generator_that_runs_dry_says_so(monkeypatch):
    monkeypatch.setattr("lit_symrank.corpus.generators.stream._MOST_MISSES", 20)
    with pytest.raises(InputError, match="nothing new"):
        list(generate(5, ["BWD"], Recipe(max_tokens=1), jobs=1))


def test_a_users_file_is_not_overwritten(cli, tmp_path):
    (tmp_path / "mine.jsonl").write_text('{"integrand": "x"}\n')
    options = ["generate", "--count=1", "--generators=BWD", "--output=mine.jsonl"]
    assert "--overwrite" in cli(*options, status=2).err
    cli(*options, "--overwrite")
    cli(*options)
