"""Gower's distance on text that is not mere categories."""

from pathlib import Path

import pytest

GOWER = "agnes --metric gower --linkage average"


@pytest.mark.parametrize(("no", "yes"), [("FALSE", "TRUE"), ("False", "true"), ("F", "T")])
def test_two_falses_do_not_count(hcluster, no, yes):
    """The figures are those of daisy in R 4.2.2 with cluster 2.1.4."""
    run = hcluster(GOWER, f"id,x,p,q/a,0,{no},{no}/b,1,{no},{no}/c,4,{yes},{yes}")
    assert run.heights == pytest.approx([0.25, (1 + 2.75 / 3) / 2])


def test_rows_with_only_falses_are_alike(hcluster):
    assert hcluster(GOWER, "id,p,q/a,FALSE,FALSE/b,FALSE,FALSE/c,TRUE,FALSE").heights == [0, 1]


def test_other_pairs_of_words_are_categories(hcluster):
    assert hcluster(GOWER, "id,x,sex/a,0,F/b,1,F/c,4,M").heights[0] == 0.125


def dated(hcluster, *dates, more=""):
    rows = [f'{name},"{date}"' for name, date in zip("abcd", dates, strict=False)]
    Path("dates.csv").write_text("\n".join(["id,joined", *rows, ""]))
    return hcluster(f"agnes --metric gower dates.csv {more}")


@pytest.mark.parametrize(
    "dates",
    [
        ("2020-01-01", "2020-01-02", "2024-06-30"),
        ("2020/1/1", "2020/1/2", "2024/6/30"),
        ("01.01.2020", "02.01.2020", "30.06.2024"),
        ("1/1/2020", "1/2/2020", "6/30/2024"),
        ("1/1/20", "2/1/20", "30/6/24"),
        ("1 Jan 2020", "January 2, 2020", "30-jun-24"),
        ("2020-01-01 12:00", "2020-01-02T14:00:00+02:00", "2024-06-30T12:00:00Z"),
    ],
)
def test_dates_are_days(hcluster, dates):
    assert dated(hcluster, *dates).heights == pytest.approx([1 / 1642, 1641 / 1642])


def test_years_of_two_digits_are_from_1950_to_2049(hcluster):
    short = dated(hcluster, "12/31/65", "12/31/76", "12/31/77", "1/31/02")
    assert short == dated(hcluster, "1965-12-31", "1976-12-31", "1977-12-31", "2002-01-31")


def test_seasons_are_categories(hcluster):
    assert dated(hcluster, "2009-10", "2010-11", "2011-12", "2012-13").heights == [1, 1, 1]


def test_a_missing_date_is_a_missing_cell(hcluster):
    dates = "2020-01-01", "NA", "2020-01-02", "2020-01-11"
    assert dated(hcluster, *dates).refused(1, "line 3", "missing")
    assert dated(hcluster, *dates, more="--missing drop").heights == pytest.approx([0.1, 0.9])


@pytest.mark.parametrize(
    ("dates", "words"),
    [
        (("01/01/2020", "01/02/2020", "03/04/2020"), ["line 3", "day or the month"]),
        (("13/01/2020", "01/14/2020", "03/04/2020"), ["line 3", "day or the month"]),
        (("12/31/45", "12/31/55", "12/31/85"), ["line 2", "century"]),
        (("2020-01-01 10:00 CST", "2020-01-02 10:00 CST"), ["line 2", "not a date"]),
        (("2020-01-01", "soon", "2020-03-01"), ["line 3", "'joined'", "'soon' is not a date"]),
        (("2020-01-01", "2020-02-01", "2020-02-30"), ["line 4", "not a date"]),
        (("2020-01-01", "2020-02-01", "2020-13-01"), ["line 4", "not a date"]),
    ],
)
def test_a_doubtful_date_is_named(hcluster, dates, words):
    assert dated(hcluster, *dates).refused(1, *words)
