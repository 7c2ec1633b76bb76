"""Columns from dicts, DataFrames and Arrow tables, and back."""

import numpy as np
import pytest
from support.arrays import assert_same, host_peak

import cudawrap as cw


@pytest.fixture(scope="module")
def pd():
    return pytest.importorskip("pandas")


@pytest.fixture(scope="module")
def pa():
    return pytest.importorskip("pyarrow")


def assert_has(columns, expected):
    actual = columns.to_dict()
    assert list(actual) == list(expected)
    for name, column in expected.items():
        assert_same(actual[name], column)


def test_a_dict():
    table = {
        "id": np.arange(6, dtype=">i2")[::-1],
        "pos": np.arange(18, dtype="f4").reshape(3, 6).T,
        "mass": cw.full(6, 2.5),
        "größe m²": [True, False] * 3,
        "tag": np.array(["a", "bcd"] * 3),
        "unmasked": np.ma.masked_array(np.ones(6), False),
    }
    columns = cw.Columns.from_mapping(table, memory="managed")
    assert (columns.shape, columns.memory) == ((6,), "managed")
    assert (columns.dtype["pos"], columns[1]["id"]) == (np.dtype(("f4", (3,))), 4)
    assert_has(columns, table)


def test_nested_dicts_are_nested_records():
    columns = cw.Columns.from_mapping({"pos": {"x": [1.0, 2.0], "y": [3, 4]}, "id": [5, 6]})
    assert columns.get().tolist() == [((1.0, 3), 5), ((2.0, 4), 6)]
    assert cw.Columns.from_mapping(columns[::-1].to_dict()).get()[0].item() == ((2.0, 4), 6)


def test_no_rows():
    table = {"x": np.empty(0, "f4"), "y": np.empty((0, 2))}
    assert_has(cw.Columns.from_mapping(table), table)


def test_a_dataframe(pd):
    table = {
        "x": np.array([1.5, np.nan, 3]),
        "n": np.array([1, 2, 3], "i4"),
        "ok": np.array([True, False, True]),
        "when": np.array(["2024-01-01", "NaT", "2025-06-01"], "M8[s]"),
    }
    frame = pd.DataFrame(table, index=[7, 3, 5])
    assert_has(cw.Columns.from_mapping(frame), table)
    assert_has(cw.Columns.from_mapping(frame[::-2]), {k: v[::-2] for k, v in table.items()})
    nullable = frame[["n", "ok"]].convert_dtypes().assign(kind=pd.Categorical([4, 9, 4]))
    expected = {"n": table["n"], "ok": table["ok"], "kind": [4, 9, 4]}
    assert_has(cw.Columns.from_mapping(nullable), expected)
    assert_has(cw.Columns.from_mapping(pd.DataFrame(np.eye(2))), {"0": [1.0, 0], "1": [0, 1.0]})


def test_an_arrow_table(pa):
    table = {
        "x": np.arange(5, dtype="f4"),
        "ok": np.array([True, False, True, True, False]),
        "when": np.arange(5).astype("M8[ms]"),
    }
    whole = pa.table(table)
    chunked = pa.concat_tables([whole[:2], whole[2:2], whole[2:]])
    for source in whole, chunked, whole.to_batches()[0], {name: whole[name] for name in table}:
        assert_has(cw.Columns.from_mapping(source), table)
    assert_has(cw.Columns.from_mapping(whole[:0]), {k: v[:0] for k, v in table.items()})
    coded = pa.table({"kind": pa.array([4, 9, 4]).dictionary_encode()})
    assert_has(cw.Columns.from_mapping(coded), {"kind": [4, 9, 4]})


def test_there_is_no_copy_on_the_host(pd):
    frame = pd.DataFrame({"x": np.ones(1 << 18), "y": np.ones(1 << 18, "i4")})
    cw.Columns.from_mapping(frame[:1])
    assert host_peak(lambda: cw.Columns.from_mapping(frame)) < 1 << 17


def test_nulls_and_objects_are_refused_by_name(pd, pa):
    for source in (
        {"bad": np.ma.masked_array([1, 2], [0, 1])},
        pd.DataFrame({"bad": pd.array([1, None])}),
        pd.DataFrame({"bad": pd.Categorical([1, None])}),
        pa.table({"good": [1, 2], "bad": [1.5, None]}),
        pa.table({"bad": pa.DictionaryArray.from_arrays([0, 1], pa.array([1, None]))}),
    ):
        with pytest.raises(ValueError, match="'bad' has 1 null,"):
            cw.Columns.from_mapping(source)
    for source in (
        {"bad": [None, 1]},
        pd.DataFrame({"bad": ["a", "b"]}),
        pa.table({"bad": ["a", "b"]}),
        pa.table({"bad": [[1], [2, 3]]}),
    ):
        with pytest.raises(TypeError, match="'bad' holds Python objects"):
            cw.Columns.from_mapping(source)
    with pytest.raises(ValueError, match="2 columns are named 'x'"):
        cw.Columns.from_mapping(pd.DataFrame([[1, 2]], columns=["x", "x"]))


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ({}, ValueError, "the table has no columns"),
        ({"pos": {}}, ValueError, "pos has no columns"),
        ({"a": [1], "b": {"c": [1, 2]}}, ValueError, "'b.c' has 2 rows, but 'a' has 1"),
        ({"a": 1}, ValueError, "'a' is a single value"),
        ({"a": [[1], [2, 3]]}, ValueError, "the column 'a'"),
        ({"a": np.zeros(1, "i4,i4")}, TypeError, "'a' holds records"),
        (np.zeros(1, "i4,i4"), TypeError, "use from_numpy"),
    ],
)
def test_other_refusals(source, error, message):
    with pytest.raises(error, match=message):
        cw.Columns.from_mapping(source)
