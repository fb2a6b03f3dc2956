import io
import json
import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lit_symrank.corpus.discovery import find_files
from lit_symrank.corpus.tables import write_csv
from lit_symrank.errors import InputError

CLEAN = 'integrand,fast,slow\nx*sin(x),1.5,2\n"besselj(0,x)",,30\n-x+1,4,4\n'
EXPECTED = [
    ("x*sin(x)", {"fast": 1.5, "slow": 2}),
    ("besselj(0,x)", {"slow": 30}),
    ("-x+1", {"fast": 4, "slow": 4}),
]


def read(path):
    """Each row as (integrand, the costs of the methods that answered), or (row number, error)."""
    methods, rows, *_ = find_files(path)[0].read("size")
    return [
        (row.number, row.error)
        if row.error
        else (row.integrand, {m.lower(): c for m, c in zip(methods, row.costs, strict=True) if not math.isnan(c)})
        for row in rows
    ]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="costs.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Results, May\n\n" + CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace("integrand,fast,slow", "Integrand , FAST, Slow"),
        "integrand;fast;slow\nx*sin(x);1,5;2\nbesselj(0,x);;30\n'-x+1;4;4",
        "integrand\tfast\tslow\t\nx*sin(x)\t1.5\t2\t\nbesselj(0,x)\tN/A\t30\t\n-x+1\t4\t4\t\n",
        ',id,integrand,fast,slow,note\n0,7,x*sin(x),1.5,2,easy\n1,8,"besselj(0,x)",,30,\n2,9,-x+1,4,4,\n',
    ],
)
def test_a_csv_as_people_save_it(saved, text):
    assert read(saved(text)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("integrand,a,b\nx,1.250,2", 1.25),
        ("integrand;a;b\nx;1,250;2", 1.25),
        ("integrand;a;b\nx;1.250;2.5", 1.25),
        ("integrand;a;b\nx;1.250;2,5", 1250),
        ("integrand;a;b\nx;1.250,5;2", 1250.5),
        ("integrand;a;b\nx;1 250 000;2", 1250000),
        ('integrand,a,b\nx,"1,250",2.5', 1250),
        ('integrand,a,b\nx,"1,250",2', "column 'a': 1,250 could be 1250 or 1.25"),
        ("integrand;a;b\nx;1.250;2", "column 'a': 1.250 could be 1250 or 1.25"),
    ],
)
def test_a_mark_before_three_digits_is_settled_by_the_file_or_refused(saved, text, expected):
    ((_, result),) = read(saved(text))
    assert (result if isinstance(result, str) else result["a"]) == expected


def test_json_lines_and_parquet_read_as_the_csv_does(saved, tmp_path):
    records = [{"integrand": integrand, **costs} for integrand, costs in EXPECTED]
    assert read(saved("\n\n".join(map(json.dumps, records)), "costs.jsonl")) == EXPECTED
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "costs.parquet")
    assert read(tmp_path / "costs.parquet") == EXPECTED


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("besselj(0,x),1,2", "4 cells under 3 headers"),
        ("x,1", "2 cells under 3 headers"),
        ("x,-1,2", "leave it empty"),
        ("x,1e99,2", "not between"),
        ("Total,5.5,36", "summary"),
        ("x,3 s,2", "not a number"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_are_kept(saved, line, cause):
    *good, (number, error) = read(saved(CLEAN + line))
    assert (good, number) == (EXPECTED, 5)
    assert cause in error


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "f,fast\nx,1", "no 'integrand' column"),
        ("a.csv", "integrand,a,A\nx,1,2", "two columns"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.parquet", "PAR1", "not a readable Parquet"),
        ("a.json", '{"a": 1}', "expected a JSON list"),
        ("a.json", '[["x", [], "", [1]], ["x", ', "row 2: not JSON"),
        ("a.json", "[][]", "more text"),
        ("a.xlsx", "", "expected a .csv"),
    ],
)
def test_a_bad_file_is_named(saved, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(saved(content, name))


def test_what_we_write_stays_text_and_reads_back(saved):
    stream = io.StringIO()
    write_csv(stream, [["integrand", "a"], ["-x+1", 2], ["=1+x", 3]])
    assert stream.getvalue().splitlines()[1:] == ["'-x+1,2", "'=1+x,3"]
    assert read(saved(stream.getvalue())) == [("-x+1", {"a": 2}), ("=1+x", {"a": 3})]


def test_the_authors_two_orders_of_twelve_methods(saved, tmp_path):
    sizes = [9, *[-1] * 9, 5, 7]
    four, five = ["x", ["x"], "x^2/2", sizes], ["x", ["x"], "x^2/2", ["x"], sizes]
    assert read(saved(json.dumps([four, five]), "a.json")) == [("x", {"default": 9, "lookup": 5, "gosper": 7})] * 2
    thirteen = read(saved(json.dumps([["x", [], "", [*sizes, 3]], four, 0]), "b.json"))
    assert thirteen[0] == ("x", {"default": 9, "lookup": 5, "gosper": 7, "orering": 3})
    assert [number for number, _ in thirteen[1:]] == [2, 3]
    columns = {"integrand": ["x"], "label_original": [sizes], "label": [[0.0] * 12], "source": ["elementary"]}
    pq.write_table(pa.table(columns), tmp_path / "train_data.parquet")
    assert read(tmp_path / "train_data.parquet") == [("x", {"default": 9, "gosper": 5, "orering": 7})]


def test_parts_and_sources_come_from_file_names(tmp_path):
    expected = {
        "Dataset/Test/FWD_test.json": ("test", "FWD"),
        "Dataset/Train/BWD_train.json": ("train", "BWD"),
        "latest.csv": (None, "latest"),
        "valid/IBP.json": ("valid", "IBP"),
    }
    for name in [*expected, "README.md", ".hidden/a.csv"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert {file.name: (file.split, file.source) for file in find_files(tmp_path)} == expected
