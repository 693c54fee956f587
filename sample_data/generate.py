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


def write(name, header, rows):
    with (Path(__file__).parent / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main():
    from sklearn.datasets import load_iris

    write("points.csv", ["name", "x", "y"], [row.split(",") for row in NAMED_POINTS.split()])
    rng = np.random.default_rng(1998)
    made = {"rings": rings(rng), "discs": discs(rng), "outliers": cure_paper(rng, 2500)}
    for name, (points, labels) in made.items():
        rows = [[*point.round(3), label] for point, label in zip(points, labels, strict=True)]
        write(f"{name}.csv", ["x", "y", "label"], rows)
    iris = load_iris()
    header = ["sepal_length", "sepal_width", "petal_length", "petal_width", "species"]
    species = iris.target_names[iris.target]
    write("iris.csv", header, [[*row, kind] for row, kind in zip(iris.data, species, strict=True)])


if __name__ == "__main__":
    main()
