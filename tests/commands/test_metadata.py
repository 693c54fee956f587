"""A second table, joined by id."""

from pathlib import Path

import pandas as pd
import pytest

TABLE = "id,x/a,0/b,1/c,10"
JOINED = 'id,x,age,site,cluster\na,0,900,"u,v",1\nb,1,5,w,1\nc,10,7,w,2\n'


@pytest.fixture(autouse=True)
def metadata(folder):
    Path("m.csv").write_text("age;sample;site\n7;c;w\n900;a;u,v\n5;b;w\n1;other;z\n")


@pytest.mark.parametrize("command", ["agnes", "diana", "birch", "cure --sample 3"])
def test_its_columns_ride_along(hcluster, command):
    assert hcluster(f"{command} -k 2 --metadata m.csv --append", TABLE) == (0, JOINED, "")
    assert hcluster(f"{command} -k 2 --metadata m.csv", TABLE).out == "id,cluster\na,1\nb,1\nc,2\n"


def test_from_a_typed_file(hcluster):
    pd.read_csv("m.csv", sep=";").to_parquet("m.parquet")
    assert hcluster("agnes -k 2 --metadata m.parquet --append", TABLE).out == JOINED


@pytest.mark.parametrize(
    ("job", "text"),
    [
        ("agnes --distances", "a b 1/a c 10/b c 9"),
        ("agnes --transpose", "gene,a,b,c/g,0,1,10"),
        ("agnes --metric gower", TABLE),
        ("cut", "((a:1,b:1):4,c:5);"),
    ],
)
def test_whatever_gives_the_ids(hcluster, job, text):
    run = hcluster(f"{job} -k 2 --metadata m.csv --append", text)
    assert (run.column("age"), run.labels) == (["900", "5", "7"], [1, 1, 2])


@pytest.mark.parametrize("command", ["agnes", "birch"])
def test_ids_that_it_lacks(hcluster, command):
    job = f"{command} -k 2 --metadata m.csv --append"
    run = hcluster(job, TABLE + "/d,11")
    assert run.column("age")[-1] == ""
    assert "1 of 4 ids, such as 'd'" in run.err
    assert hcluster(f"{job} -o out.csv", "id,x/p,0/q,1").refused(1, "none of the table's ids")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("command", ["agnes", "birch"])
def test_an_id_twice(hcluster, command):
    Path("m.csv").write_text("id,site\na,u\nb,v\na,w\n")
    assert hcluster(f"{command} -k 2 --metadata m.csv", TABLE).refused(1, "line 4", "'a'", "line 2")


def test_a_name_that_the_table_has_too(hcluster):
    Path("m.csv").write_text("id,x\na,u\nb,v\nc,w\n")
    assert hcluster("agnes -k 2 --metadata m.csv --append", TABLE).column("x_2") == ["u", "v", "w"]


def test_it_is_never_overwritten(hcluster):
    assert hcluster("agnes -k 2 --metadata m.csv -o m.csv", TABLE).refused(2, "also the input")
