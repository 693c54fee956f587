"""The options for pictures that cannot go together."""

from pathlib import Path

from hcluster_cli import choices
from hcluster_cli.clustering.settings import Rules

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
