import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cloudhabit.core.spreadsheets import decimal_mark, number, read_spreadsheet
from cloudhabit.errors import InputError


def read(data):
    return read_spreadsheet(data, lambda cells: "air_temp" in cells, "Air Temp")


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_titles_blank_rows_and_repeated_headers_are_passed_over(delimiter, end):
    lines = ["\ufeffFlight 3", "", "Time|Air Temp|", " 1 |2", "|", "Time|Air Temp", "3"]
    sheet = read(end.join(lines).replace("|", delimiter).encode())
    assert (sheet.header, sheet.rows) == (["Time", "Air Temp"], [(4, ["1", "2"]), (7, ["3", ""])])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["°C", "Zoë Müller", "µm", "é", "François – 5 €", "plain"])
@pytest.mark.parametrize("rows", [0, 1, 5000])
def test_every_ordinary_encoding_gives_the_same_text(encoding, text, rows):
    sheet = read(("Time,Air Temp\n" + "1,2\n" * rows + f"3,{text}\n").encode(encoding))
    assert sheet.rows[-1][1] == ["3", text]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Time,Air Temp\n1,2,5\n", "line 2 has 3 cells"),
        (b"Time,TAS\n", "no header line with Air Temp"),
        (b"Time,Air Temp\n\x81\x8d\xff\xdc\x00", "CSV UTF-8"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize(
    ("rows", "mark"),
    [
        ("1.234;2,5", ","),
        ("1,234;2.5", "."),
        ("1.234;7", None),
        ("23.05.2011;0,123", ","),
        ("1.234,567;1", ","),
    ],
)
def test_the_decimal_mark_comes_from_a_number_that_shows_it(rows, mark):
    assert decimal_mark(read(f"Time;Air Temp\n{rows}".encode())) == mark


@given(st.integers(-(10**9), 10**9), st.sampled_from([".,", ",.", ", ", ".'", ",\u202f"]), st.booleans())
def test_numbers_in_every_locale(thousandths, marks, grouped):
    text = format(thousandths / 1000, ",.3f" if grouped else ".3f").translate(str.maketrans(".,", marks))
    assert number(text, marks[0]) == thousandths / 1000


@pytest.mark.parametrize("cell", ["", "NaN", "N/A", "#DIV/0!", "-"])
def test_blanks(cell):
    assert math.isnan(number(cell, "."))


@pytest.mark.parametrize(
    ("cell", "mark"), [("1,234", None), ("1.234", None), ("2,5", "."), ("2.5", ","), ("ice", ".")]
)
def test_a_doubtful_number_is_not_guessed(cell, mark):
    with pytest.raises(InputError, match=f"'{cell}'"):
        number(cell, mark)
