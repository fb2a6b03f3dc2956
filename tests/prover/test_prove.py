"""`prove`, against the real E."""

import io
import json
import shlex
import shutil
import subprocess
import tarfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lit_symrank
from lit_symrank import shipped
from lit_symrank.errors import InputError
from lit_symrank.prover import eprover
from lit_symrank.prover.problems import find_problems
from lit_symrank.prover.survey import survey

needs_e = pytest.mark.skipif(not shutil.which("eprover"), reason="needs the E prover")
MORTAL = "fof(a, axiom, ![X]: (man(X) => mortal(X))).\nfof(b, axiom, man(plato)).\nfof(c, conjecture, mortal(plato)).\n"


@pytest.fixture
def problem(tmp_path):
    def write(text, name="problem.p"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def test_without_e_it_says_what_to_install(cli, problem, monkeypatch):
    monkeypatch.setenv("PATH", "")
    eprover.executable.cache_clear()
    assert "apt-get install eprover" in cli("prove", problem(MORTAL), status=2).err
    assert cli("rank", "x").out


@needs_e
@pytest.mark.parametrize("advice", [{}, {"precedence": "learned"}, {"weights": "conjecture", "queues": "plain"}])
@pytest.mark.parametrize(
    ("text", "status"),
    [
        (MORTAL, "Theorem"),
        (MORTAL.replace("mortal(plato)", "mortal(zeus)"), "CounterSatisfiable"),
        ("cnf(a, axiom, p(X)). cnf(b, negated_conjecture, ~p(c)).", "Unsatisfiable"),
        ("fof(a, conjecture, $true).", "Theorem"),
        ("fof(a, conjecture, ![X]: X = X).", "Theorem"),
        ("fof(a, axiom, 'It, (is:5'('a>b', \"c\")). fof(b, conjecture, ?[X]: 'It, (is:5'(X, \"c\")).", "Theorem"),
        ("fof(a, axiom, p(1) & p(-2)). fof(b, conjecture, p(1)).", "Theorem"),
        ("fof(a, conjecture, 1 != 2).", "GaveUp"),
        ("fof(1, axiom, p('Q')). fof(2, conjecture, q). % 3 and 4, $sum", "CounterSatisfiable"),
        ("fof(a, axiom, 'p'(c)). fof(b, conjecture, p(c)).", "GaveUp"),
        ('fof(a, axiom, ![X, Y]: X = Y). fof(b, axiom, p("a") & p("b")).', "GaveUp"),
        ('fof(a, axiom, p("a") & p("b") & q(c)). fof(b, conjecture, p("b")).', "Theorem"),
        ("tff(g, conjecture, $ite($true, a, b) = a).", "GaveUp"),
        ("/* 100% tff( */ fof /* sic */ (g, conjecture, p(1) | ~p(1)).", "Theorem"),
        (
            "fof(z, axiom, q). tff(p, type, p: $int > $o). tff(a, axiom, p(1) & p(-2)). tff(g, conjecture, p(1)).",
            "Theorem",
        ),
        ("tff(t, type, s: $tType). tff(p, type, p: s > $o). tff(g, conjecture, ![X: s]: (p(X) | ~p(X))).", "Theorem"),
    ],
)
def test_statuses(problem, text, status, advice):
    assert lit_symrank.prove(problem(text), **advice).status == status


@needs_e
def test_a_line_for_each_problem_in_order_whatever_is_wrong_with_one(cli, problem, toy):
    paths = [problem(toy.problem(0), "a.p"), problem("fof(a, axiom, p).\nfof(b, axiom, p(.", "b.p"), "missing.p"]
    done = cli("prove", *paths, problem(MORTAL), "--clause_limit=2000", "--json", status=1)
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert [line["status"] for line in lines] == ["Theorem", "InputError", "InputError", "Theorem"]
    assert (lines[0]["problem"], lines[0]["processed"] > 0) == (str(paths[0]), True)
    assert "b.p, line 2" in done.err


@needs_e
def test_the_learned_precedence_is_the_default_only_where_it_wins(cli, problem):
    assert "--precedence" not in cli("prove", problem(MORTAL), "--options").out
    assert "--precedence" in cli("prove", problem(MORTAL), "--options", "--literal_comparison=TFOEqMin").out


@needs_e
def test_the_clause_limit_holds(cli, problem, toy):
    line = cli("prove", problem(toy.problem(0)), "--clause_limit=3", "--json").json
    assert (line["status"], line["processed"]) == ("ResourceOut", 3)


@needs_e
def test_the_printed_options_repeat_the_run_and_the_proof_is_of_the_problem(cli, problem, toy):
    path = problem(toy.problem(1))
    options = shlex.split(cli("prove", path, "--options").out)
    by_hand = subprocess.run(["eprover", "-s", "--print-statistics", *options, path], capture_output=True, text=True)
    result = lit_symrank.prove(path, proof=True)
    assert f"Processed clauses                    : {result.processed}\n" in by_hand.stdout
    assert "fof(goal, conjecture" in result.proof
    assert "$false" in cli("prove", path, "--proof").out


@needs_e
def test_files_as_they_are_saved_and_shipped(cli, problem, tmp_path):
    problem(MORTAL.splitlines()[0], "men.ax")
    problem("include('men.ax').\n" + MORTAL.partition("\n")[2], "included.p")
    problem(b"\xef\xbb\xbf% Plat\xc3\xb3n\r\n" + MORTAL.replace("\n", "\r\n").encode() + b"% the end", "windows.p")
    with tarfile.open(tmp_path / "all.tar.xz", "w:xz") as archive:
        archive.add(tmp_path / "windows.p", "set/windows.p")
    assert cli("prove", tmp_path, "all.tar.xz").out.count("\tTheorem\t") == 3


@needs_e
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": "lerned"}, "not learned, uniform, conjecture or a model file"),
        ({"weights": shipped.PORTABLE_ADVISORS["precedence"]}, "is a model of precedence"),
        ({"weights": shipped.PORTABLE_METHOD_RANKER}, "ranks integration methods"),
        ({"clause_limit": 0}, "above 0"),
        ({"queues": "fifo"}, "not one of layered, plain"),
    ],
)
def test_bad_options(problem, options, cause):
    with pytest.raises(InputError, match=cause):
        lit_symrank.prove(problem(MORTAL), **options)


@needs_e
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("% fof(a, axiom, p).", "holds no TPTP formula"),
        ("fof(a, conjecture, p). fof(b, conjecture, ~p).", "2 conjectures"),
        ("fof(g, conjecture, 0.0000001 = 0.0000002).", "would round"),
        ("fof(g, conjecture, 1.0e-999 = 0.0).", "would round"),
        ("fof(g, conjecture, 99999999999999999999 = 99999999999999999998).", "would round"),
        ("include('problem.p').", "includes itself"),
        ("include('gone.ax').", "neither beside it nor in"),
    ],
)
def test_what_e_would_misjudge_is_refused(problem, text, cause):
    with pytest.raises(InputError, match=cause):
        lit_symrank.prove(problem(text), weights="uniform")


@needs_e
def test_an_archived_problem_includes_only_from_the_library(cli, problem, tmp_path, monkeypatch):
    (tmp_path / "library").mkdir()
    problem("fof(a, axiom, p).", "library/a.ax")
    problem("fof(a, axiom, q).", "a.ax")
    with tarfile.open(tmp_path / "all.tar", "w") as archive:
        archive.add(problem("include('a.ax'). fof(g, conjecture, p).", "-m.p"), "m.p")
    assert "unpack the archive" in cli("prove", "all.tar", status=1).err
    monkeypatch.setenv("TPTP", "library")
    statuses = [line.split("\t")[1] for line in cli("prove", "all.tar", "-m.p").out.splitlines()]
    assert statuses == ["Theorem", "CounterSatisfiable"]


@needs_e
def test_problems_that_differ_only_in_what_they_include_are_both_labelled(cli, problem, tmp_path):
    for name in ("p", "q"):
        (tmp_path / name).mkdir()
        problem(f"fof(a, axiom, {name}).", f"{name}/a.ax")
        problem("include('a.ax'). fof(g, conjecture, p).", f"{name}/same.p")
    summary = cli("label", tmp_path, "--task=weights", "--runs=1", "--json").json
    assert summary["statuses"] == {"Theorem": 1, "CounterSatisfiable": 1}


@given(st.integers(12, 400), st.binary(min_size=4, max_size=4))
def test_a_damaged_archive_is_read_or_refused(toy, tmp_path_factory, place, damage):
    path, text = tmp_path_factory.mktemp("archive") / "all.tgz", "".join(map(toy.problem, range(99))).encode()
    with tarfile.open(path, "w:gz") as archive:
        member = tarfile.TarInfo("a.p")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    content = path.read_bytes()
    path.write_bytes(content[:place] + damage + content[place + 4 :])
    with suppress(InputError):
        assert [survey(file.read()).digest for file in find_problems(path)]
