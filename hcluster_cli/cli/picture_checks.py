"""The options for pictures that cannot go together."""

from pathlib import Path

from hcluster_cli import choices
from hcluster_cli.clustering.settings import Cure, Rules
from hcluster_cli.display.options import parse_size

from .request import Request


def picture_kind(path: str) -> str:
    """Return the kind of picture that a file's name asks for."""
    return Path(path).suffix.lower().removeprefix(".")


def picture_rules(request: Request) -> Rules:
    """Refuse a picture that cannot be drawn as it is asked for."""
    output = request.output
    for option, path in (("--plot", output.plot), ("--heatmap", output.heatmap)):
        is_unknown = path is not None and picture_kind(path) not in choices.PICTURE_KINDS
        yield is_unknown, f"{option} {path}: end the name in .png, .svg or .pdf."
    is_picture = output.path and picture_kind(output.path) in choices.PICTURE_KINDS
    yield is_picture, f"--output writes text. For a picture, give --plot {output.path}."
    yield from _figure_rules(request)


def _figure_rules(request: Request) -> Rules:
    figure, output, cutting = request.figure, request.output, request.cutting
    for option, is_given in {
        "--annotate": figure.annotate,
        "--only": figure.only is not None,
        "--title": figure.title is not None,
        "--size": figure.size is not None,
        "--colours": figure.colours is not None,
    }.items():
        yield is_given and not output.has_picture, f"{option} needs --plot FILE or --heatmap FILE."
    yield figure.heatmap_scale and not output.heatmap, "--heatmap-scale needs --heatmap FILE."
    yield scale_rule(request, bool(request.distances))
    if figure.size is not None:
        parse_size(figure.size)
    has_one_cut, a_cut = cutting.total == 1, "give -k N, -k auto or --height H."
    if figure.only is not None:
        yield not has_one_cut, f"--only needs a cut: {a_cut}"
        for count in cutting.counts if output.numbers_from is None else ():
            message = (
                f"--only {figure.only}: no such cluster. -k {count} numbers them up to {count}."
            )
            yield figure.only > count, message
    yield (
        figure.annotate and isinstance(request.method, Cure) and request.method.drop_outliers,
        "--drop-outliers gives no tree, along whose leaves --annotate would draw.",
    )
    if figure.colours is not None:
        yield (
            not (output.heatmap or has_one_cut),
            f"--colours is for a heatmap's cells, or else for the clusters of a plot: {a_cut}",
        )
        yield _colour_map_rule(figure.colours)


def scale_rule(request: Request, shows_distances: bool) -> tuple[object, str]:
    """Return the rule that only a heatmap of a table has z-scores."""
    scale = request.figure.heatmap_scale
    return (
        shows_distances and scale in ("row", "column"),
        f"--heatmap-scale {scale} is for a table of numbers, and this heatmap shows distances.",
    )


def _colour_map_rule(name: str) -> tuple[object, str]:
    from difflib import get_close_matches

    from hcluster_cli.display.figures import colour_map_names  # This imports NumPy.

    names = colour_map_names()
    spelling_of = {own.lower(): own for own in names}
    near = [spelling_of[own] for own in get_close_matches(name.lower(), spelling_of)]
    examples = ", ".join(near or ["viridis", "RdBu_r", "magma"])
    return name not in names, f"--colours {name}: matplotlib has no such map. Try {examples}."
