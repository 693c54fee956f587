"""Writes the sample files. Needs NumPy and scikit-learn: `python sample_data/generate.py`."""

import csv
from pathlib import Path

import numpy as np

NAMED_POINTS = (
    "a,2,3 b,2,4 c,1,4 d,1,3 e,2,2 f,3,2 g,8,7 h,8,6 i,7,7 j,7,6 k,8,5 "
    "m,8,20 n,8,19 o,7,18 p,7,17 q,8,20"
)


def ellipse(rng, count, centre, radii):
    angle, reach = rng.uniform(0, 2 * np.pi, count), np.sqrt(rng.random(count))
    return centre + np.column_stack([np.cos(angle), np.sin(angle)]) * reach[:, None] * radii


def labelled(rng, shapes):
    """The shapes' points in a random order, and the name of each one's shape."""
    points = np.concatenate(list(shapes.values()))
    labels = np.repeat(list(shapes), [len(shape) for shape in shapes.values()])
    order = rng.permutation(len(points))
    return points[order], labels[order]


def rings(rng):
    def ring(count, radius):
        angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
        circle = radius * np.column_stack([np.cos(angle), np.sin(angle)])
        return circle + rng.normal(0, 0.05, (count, 2))

    return labelled(rng, {"inner": ring(200, 1), "middle": ring(400, 2.5), "outer": ring(600, 4)})


def discs(rng):
    shapes = {
        "big": ellipse(rng, 1000, (0, 0), 4),
        "upper": ellipse(rng, 100, (7, 1.8), 1),
        "lower": ellipse(rng, 100, (7, -1.8), 1),
    }
    return labelled(rng, shapes)


def cure_paper(rng, count):
    """After the first data set of Guha, Rastogi and Shim (1998), with its chain and outliers."""
    shapes = {
        "big": ellipse(rng, count * 50 // 100, (-0.7, -0.8), 1.0),
        "small 1": ellipse(rng, count * 7 // 100, (1.3, -0.4), 0.27),
        "small 2": ellipse(rng, count * 7 // 100, (1.3, -1.2), 0.27),
        "ellipse 1": ellipse(rng, count * 16 // 100, (-1.0, 1.2), (0.7, 0.3)),
        "ellipse 2": ellipse(rng, count * 16 // 100, (1.0, 1.2), (0.7, 0.3)),
    }
    chain = rng.uniform((-0.3, 1.19), (0.3, 1.21), (count // 200, 2))
    rest = count - len(chain) - sum(map(len, shapes.values()))
    return labelled(rng, {**shapes, "noise": np.vstack([chain, rng.uniform(-2, 2, (rest, 2))])})


def customers(rng):
    typical = np.array([[25, 28_000, 30], [42, 85_000, 18], [63, 47_000, 5]])
    for number, kind in enumerate(rng.integers(3, size=120), 1):
        age, income, orders = np.round(typical[kind] * rng.normal(1, 0.1, 3)).astype(int)
        plan = ["basic", "plus", "basic"][kind]
        yield f"{number:04}", age, income if number % 40 else "", orders, plan


def expression(rng):
    levels = rng.lognormal(5, 1, (60, 1)) * rng.lognormal(0, 0.8, (60, 3))
    counts = rng.poisson(levels.repeat(4, axis=1) * rng.lognormal(0, 0.2, (60, 12)))
    return [[f"gene{number}", *row] for number, row in enumerate(counts, 1)]


def snp_distances(rng):
    lineages = rng.random((3, 400)) < [[0.0], [0.02], [0.2]]
    genomes = lineages.repeat([5, 4, 3], axis=0) ^ (rng.random((12, 400)) < 0.004)
    return (genomes[:, None] != genomes).sum(axis=2)


def embeddings(rng):
    vectors = rng.normal(size=(35, 16))
    vectors = np.vstack([vectors, vectors[:5] + rng.normal(0, 0.05, (5, 16))]).round(3)
    return [[f"doc{number}", *row] for number, row in enumerate(vectors, 1)]


def card_holders(rng, first, count):
    typical = np.array(
        [[24, 21_000, 900], [41, 78_000, 14_000], [67, 38_000, 2_500], [45, 82_000, 300]]
    )
    for number, kind in enumerate(rng.choice(4, count, p=[0.35, 0.2, 0.3, 0.15]), first):
        age, income, spend = np.round(typical[kind] * rng.lognormal(0, [0.08, 0.2, 0.3])).astype(
            int
        )
        card = rng.choice(["classic", "gold"], p=[0.15, 0.85] if kind == 1 else [0.9, 0.1])
        yield [f"C{number}", age, income if number % 37 else "", spend, card]


def towns(rng):
    centres = np.array([[54.0, -3.0], [47.5, 4.0], [41.0, 14.0], [52.0, 19.0]])
    places = (centres[rng.integers(4, size=80)] + rng.normal(0, [1.5, 2.5], (80, 2))).round(3)
    people = (20_000 * (1 + rng.pareto(1.1, 80))).astype(int)
    return [[f"town{at + 1}", *places[at], people[at]] for at in range(80)]


def returns(rng):
    """Daily returns in three sectors. Each sector's last stock moves against it, and lists late."""
    sectors = rng.normal(0, 1, (250, 3)).repeat(3, axis=1) * np.tile([1, 1, -1], 3)
    cells = (sectors + rng.normal(0, 0.6, (250, 9))).round(2).astype(object)
    for stock, listed in ((2, 40), (5, 90), (8, 15)):
        cells[:listed, stock] = ""
    days = np.busday_offset("2026-01-02", np.arange(250))
    return [
        [day, *row] for day, row in zip(days, cells[:, [0, 3, 6, 1, 4, 7, 2, 5, 8]], strict=True)
    ]


def sequenced_samples():
    """Four cell lines, each with a control and a treated sample."""
    lines = np.repeat(["A549", "H1299", "HCC827", "BEAS2B"], 2)
    treatments = ["control", "treated"] * 4
    return [[f"S{at + 1}", treatments[at], lines[at]] for at in range(8)]


def read_counts(rng):
    """Counts of 400 genes. Thirty answer to the treatment, and thirty differ by cell line."""
    effects = np.zeros((400, 8))
    effects[:30] = np.repeat([2, -2], 15)[:, None] * np.tile([0, 1], 4)
    effects[30:60] = 2.2 * np.repeat(np.eye(4)[[0, 2]].repeat(15, axis=0), 2, axis=1)
    levels = rng.lognormal(5.5, 1, (400, 1)) * rng.lognormal(0, 0.25, 8)
    counts = rng.poisson(levels * np.exp(effects + rng.normal(0, 0.25, (400, 8))))
    return [[f"gene{number}", *row] for number, row in enumerate(rng.permutation(counts), 1)]


def allele_calls(rng):
    """Calls as chewBBACA writes them: three outbreaks among sporadic isolates."""
    sizes = [8, 6, 4, *[1] * 12]
    founders = rng.integers(1, 6, (len(sizes), 120))
    profiles = founders.repeat(sizes, axis=0)
    is_new = rng.random(profiles.shape) < 0.018
    cells = profiles.astype(object)
    cells[is_new] = [f"INF-{6 + at}" for at in range(is_new.sum())]
    is_uncalled = rng.random(profiles.shape) < 0.02
    cells[is_uncalled] = rng.choice(["LNF", "PLOT3", "NIPH", "ASM"], is_uncalled.sum())
    return [[f"iso{number:02}", *row] for number, row in enumerate(rng.permutation(cells), 1)]


def genome_identities(rng, genomes):
    """Pairs as FastANI lists them: both directions, and none between distant species."""
    species = np.repeat([0, 1, 2, 3], [4, 3, 2, 1])
    divergence = rng.uniform(0.3, 1.5, len(genomes))
    for one, other in np.ndindex(len(genomes), len(genomes)):
        if species[one] // 2 == species[other] // 2:
            apart = divergence[one] + divergence[other] + rng.normal(0, 0.03)
            apart += 0 if species[one] == species[other] else 14
            identity = 100 if one == other else round(100 - apart, 4)
            yield [genomes[one], genomes[other], identity, int(15 * identity), 1500]


def write(name, header, rows):
    delimiter = "\t" if name.endswith(".tsv") else ","
    with (Path(__file__).parent / name).open("w", newline="") as file:
        lines = [header, *rows] if header else rows
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(lines)


def main():
    from sklearn.datasets import load_iris

    write("points.csv", ["name", "x", "y"], [row.split(",") for row in NAMED_POINTS.split()])
    rng = np.random.default_rng(1998)
    made = {"rings": rings(rng), "discs": discs(rng), "outliers": cure_paper(rng, 2500)}
    for name, (points, labels) in made.items():
        rows = [[*point.round(3), label] for point, label in zip(points, labels, strict=True)]
        write(f"{name}.csv", ["x", "y", "label"], rows)
    write("customers.csv", ["CustomerID", "age", "income", "orders", "plan"], customers(rng))
    samples = [f"{tissue}_{n}" for tissue in ("liver", "lung", "skin") for n in range(1, 5)]
    write("expression.tsv", ["gene", *samples], expression(rng))
    isolates = [f"iso{number:02}" for number in range(1, 13)]
    rows = [[name, *row] for name, row in zip(isolates, snp_distances(rng), strict=True)]
    write("snps.tsv", ["snp-dists 0.8.2", *isolates], rows)
    write("embeddings.csv", ["id", *(f"e{axis}" for axis in range(16))], embeddings(rng))
    write(
        "cards.csv", ["CustomerID", "age", "income", "spend", "card"], card_holders(rng, 1001, 300)
    )
    later = [[own[0], own[3], own[4], own[1], own[2]] for own in card_holders(rng, 1301, 12)]
    write("june.csv", ["CustomerID", "spend", "card", "age", "income"], later)
    write("towns.csv", ["town", "lat", "lon", "population"], towns(rng))
    stocks = [f"{sector}{n}" for n in (1, 2, 3) for sector in ("BANK", "OIL", "TECH")]
    write("returns.csv", ["date", *stocks], returns(rng))
    sequenced = sequenced_samples()
    write("samples.csv", ["sample", "treatment", "cell"], sequenced)
    write("counts.csv", ["gene", *(own[0] for own in sequenced)], read_counts(rng))
    write("alleles.tsv", ["FILE", *(f"locus{n:03}" for n in range(1, 121))], allele_calls(rng))
    genomes = [f"bin{number:02}.fa" for number in range(1, 11)]
    write("ani.tsv", None, genome_identities(rng, genomes))
    completeness = rng.uniform(70, 100, len(genomes)).round(1)
    write("genomes.csv", ["genome", "completeness"], zip(genomes, completeness, strict=True))
    iris = load_iris()
    header = ["sepal_length", "sepal_width", "petal_length", "petal_width", "species"]
    species = iris.target_names[iris.target]
    write("iris.csv", header, [[*row, kind] for row, kind in zip(iris.data, species, strict=True)])


if __name__ == "__main__":
    main()
