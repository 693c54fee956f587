"""What the tests of kept numbers share."""

import csv
from pathlib import Path

WEEKLY = "--numbers-from clusters.csv --changes log.csv -o clusters.csv"


def write_places(places, path="week.csv", heading="id"):
    """Write rows that lie on a line."""
    rows = "".join(f"{name},{place}\n" for name, place in places.items())
    Path(path).write_text(f"{heading},x\n{rows}")


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def numbers_in(path, cut="cluster"):
    return {row["id"]: int(row[cut] or 0) for row in rows_of(path)}


def logged():
    return Path("log.csv").read_text().splitlines()[1:]


def snapshot():
    """Every file's bytes, so that a draft that is left behind shows too."""
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}
