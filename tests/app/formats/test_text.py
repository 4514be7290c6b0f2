import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from floatscope.data.dataset import from_array
from floatscope.formats import TextOptions, load
from floatscope.formats.text.decimals import plain_decimals
from floatscope.gl.errors import FloatscopeError, UsageError

NAN = np.nan
MATRIX = [[1.5, -2.25, 1300.75], [0.125, 7.5, 8]]


@pytest.fixture
def opened(tmp_path):
    def run(content, options="", name="m.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / name, text=TextOptions.parse(options))

    return run


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2.25,1300.75\n0.125,7.5,8",
        "1.5, -2.25, 1300.75\r\n0.125, 7.5, 8\r\n",
        "1.5;-2.25;1300.75\r0.125;7.5;8\r",
        "1,5;−2,25;1.300,75\n0,125;7,5;8\n",
        "1,5\t-2,25\t1 300,75\n0,125\t7,5\t8\n",
        "  1,5  -2,25 1300,75\n0,125 7,5   8\n",
        '"1,5","-2,25","1300,75"\n"0,125","7,5",8\n',
        '1.5,-2.25,"1,300.75"\n0.125,7.5,8\n',
        "1.5\t\t-2.25\t1300.75\n0.125\t7.5\t8\n",
        "1.5\t-2.25 1300.75\n0.125\t7.5 8\n",
        "1.5D0 -2.25E+00 1.30075d3\n.125 +7.5 8.\n",
        "1.5,-2.25,1300.75,\n0.125,7.5,8,\n",
        ",,,\n,1.5,-2.25,1300.75\n,0.125,7.5,8\n,,,\n",
        "sep=|\n1.5|-2.25|1300.75\n0.125|7.5|8\n",
        "# made by hand, 1, 2\n\n1.5,-2.25,1300.75\n\n0.125,7.5,8\n\nEnd of data\n",
        "Scan 12,,\nDate,2024,\na,b,c\n-,-,-\n1.5,-2.25,1300.75\n0.125,7.5,8\n",
        ",0,1,2\n0,1.5,-2.25,1300.75\n1,0.125,7.5,8\n",
        ",0,1,2,\n0,1.5,-2.25,1300.75,\n1,0.125,7.5,8,\n",
        "0,1,2\n1.5,-2.25,1300.75\n0.125,7.5,8\n",
        '"V1" "V2" "V3"\n"1" 1.5 -2.25 1300.75\n"2" 0.125 7.5 8\n',
        '"10" "20" "30"\n"1" 1.5 -2.25 1300.75\n"2" 0.125 7.5 8\n',
        "name,a,b,c\nrow one,1.5,-2.25,1300.75\nrow two,0.125,7.5,8\n",
        "y\\x\t0.5\t1.0\t1.5\n10\t1.5\t-2.25\t1300.75\n20\t0.125\t7.5\t8\n",
    ],
)
def test_spellings_of_one_matrix(opened, content):
    assert_array_equal(opened(content), MATRIX)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings(opened, encoding):
    assert_array_equal(opened("Höhe in µm\r\n1,5;-2,25;1300,75\r\n0,125;7,5;8\r\n".encode(encoding)), MATRIX)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",9,NA\n#N/A,5,inf\n7,,nan\n", [[NAN, 9, NAN], [NAN, 5, np.inf], [7, NAN, NAN]]),
        ("1\t\t3\n\t5\t6\n", [[1, NAN, 3], [NAN, 5, 6]]),
        ("4,2\n,\n3,9\n", [[4, 2], [NAN, NAN], [3, 9]]),
        ("a,b,c\n4,2,\n3,9,\n", [[4, 2, NAN], [3, 9, NAN]]),
        ("0,1,2,3,4\n5,6,7,8,9\n", np.arange(10).reshape(2, 5)),
        ("1,2,3\n7,1,4\n", [[1, 2, 3], [7, 1, 4]]),
        ("1,234;2,500\n3,000;4,125\n", [[1.234, 2.5], [3, 4.125]]),
        ("42", [[42]]),
        ("1.5\n2.5\n", [[1.5], [2.5]]),
    ],
)
def test_values_that_look_like_something_else(opened, content, expected):
    assert_array_equal(opened(content), expected)


def test_what_was_skipped_is_reported(opened):
    assert opened("Title\n# note\n,a,b\nx,1,2\n\ny,3,4\nThe end\n").notes == (
        "Skipped line 2: comments.",
        "Skipped line 7: text below the numbers.",
        "Skipped 1 blank line(s) between rows.",
        "Skipped line 1: text above the numbers.",
        "Skipped line 3: the header row.",
        "Skipped the first column: row labels.",
    )


@pytest.mark.parametrize(
    ("content", "option", "expected"),
    [
        ("1,234\t5\n6\t7,000\n", "decimal=point", [[1234, 5], [6, 7000]]),
        ("1,234\t5\n6\t7,000\n", "decimal=comma", [[1.234, 5], [6, 7]]),
        ("1.234;5\n6;7\n", "decimal=comma", [[1234, 5], [6, 7]]),
        ("0,1,2,3,4\n9,3,7,1,8\n", "header=yes", [[9, 3, 7, 1, 8]]),
        ("1,9\n2,3\n3,7\n4,1\n5,8\n", "index=no", [[1, 9], [2, 3], [3, 7], [4, 1], [5, 8]]),
        (",2,3\n4,5,6\n7,8,9\n", "header=no,index=no", [[NAN, 2, 3], [4, 5, 6], [7, 8, 9]]),
        ("2 3\n1 5 3\n4 2 6\n", "skip=1", [[1, 5, 3], [4, 2, 6]]),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(opened, content, option, expected):
    with pytest.raises(FloatscopeError, match=f"--text {option}"):
        opened(content)
    assert_array_equal(opened(content, option), expected)


def test_empty_rows_and_columns_can_be_kept_or_skipped(opened):
    content = ",,\n4,2,\n,,\n3,9,\n"
    assert_array_equal(opened(content, "empty=skip"), [[4, 2], [3, 9]])
    assert opened(content, "empty=keep,header=no,index=no").shape == (4, 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("5,2,3\n4,x5,6\n7,8,9\n", "line 2, column 2 has 'x5'"),
        ("5,2x,3\n4,5,6\n7,8,9\n", "line 1, column 2 has '2x'"),
        ("5,2,3\n4,5,6\n7,8,1_0\n", "line 3, column 3 has '1_0'"),
        ("5,2,3\n4,5,6\n7,8", "line 3 has 2 cells, and others have 3"),
        ("1,5;2\n3;4.5\n", "line 2, column 2 has '4.5', which is not a number with ','"),
        ("a,b\n", "no rows of numbers"),
    ],
)
def test_mistakes_are_located(opened, content, message):
    with pytest.raises(FloatscopeError, match=rf"m\.csv: .*{message}"):
        opened(content)


@pytest.mark.parametrize("text", ["delimiter=,", "heder=yes", "header=maybe", "skip=-1", "encoding=x", "tab"])
def test_bad_options(text):
    with pytest.raises(UsageError):
        TextOptions.parse(text)


@settings(max_examples=150)
@given(
    values=arrays(
        float, st.tuples(st.integers(1, 5), st.integers(2, 5)), elements=st.floats(allow_subnormal=False)
    ),
    signs=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    title=st.booleans(),
    labels=st.sampled_from(["", "header", "both"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_matrix_in_any_dress(opened, values, signs, title, labels, newline, encoding):
    delimiter, decimal = signs
    rows = [[f"{value:.16e}".replace(".", decimal) for value in row] for row in values]
    if labels:
        rows.insert(0, [f"c{i}" for i in range(values.shape[1])])
    if labels == "both":
        rows = [[f"r{i}", *row] for i, row in enumerate(rows)]
    lines = ["Measured on Monday"] * title + [delimiter.join(row) for row in rows]
    assert_array_equal(opened(newline.join(lines).encode(encoding)), values)


@settings(max_examples=150)
@given(st.text('0123456789,,;. \t\n\n\n"-e#a', max_size=40))
def test_any_text_is_read_or_explained(opened, content):
    try:
        assert np.asarray(opened(content)).ndim == 2
    except FloatscopeError as error:
        cause = error.__cause__
    else:
        return
    assert isinstance(cause, FloatscopeError)  # and not an accident that was wrapped


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_export_gives_each_value_back(export, dtype, name, delimiter):
    values = np.random.default_rng(0).normal(size=(2, 9, 6)).astype(dtype)
    values[0, 0] = range(6)
    values[1, 2, :2] = NAN, -np.inf
    for data in (values, values[0]):
        path = export(name, from_array(data))
        assert_array_equal(np.loadtxt(path, dtype, delimiter=delimiter).reshape(data.shape), data)
        assert_array_equal(np.asarray(load(path), dtype), data)


@given(st.lists(st.from_regex(r"-?[0-9]{0,9}\.?[0-9]{0,8}|[-.0-9]{1,4}", fullmatch=True), max_size=6))
@example(["-0", "-.5", "5.", "0.1", "999999999999999"])
@example(["1.2.3", "4"])
@example(["1-2"])
@example(["-", "."])
def test_plain_decimals_are_exact_or_declined(cells):
    cells, values = [cell for cell in cells if cell], plain_decimals(" \n".join(cells).encode())
    if all(re.fullmatch(r"-?\d*\.?\d*", cell) and 0 < sum(map(str.isdigit, cell)) < 16 for cell in cells):
        assert values.tobytes() == np.array([float(cell) for cell in cells]).tobytes()
    else:
        assert values is None


@pytest.mark.parametrize("content", ["1,2,3\n4,5,6\n7,9,8\n7,8e", "1.0E+00-2.0E+00 3\n4 5 6\n7 9 8\n"])
def test_a_garbled_outer_row_is_not_a_title(opened, content):
    with pytest.raises(FloatscopeError, match="has 2 cells"):
        opened(content)


def test_years_are_labels(opened):
    content = "country,2001,2002,2003,2004,2005\na,1.5,2,7,4,1\nb,3,4,1,1,9\n"
    assert_array_equal(opened(content), [[1.5, 2, 7, 4, 1], [3, 4, 1, 1, 9]])
