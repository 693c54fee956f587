from contextlib import ExitStack

import pytest

from hcluster_cli.formats.source import open_source
from hcluster_cli.formats.table import TableOptions, pieces
from hcluster_cli.geometry.work import Work
from hcluster_cli.prepare.dataset import load
from hcluster_cli.prepare.options import InputOptions
from hcluster_cli.prepare.stream import open_stream


@pytest.fixture
def warnings_given():
    return []


@pytest.fixture
def read(tmp_path, warnings_given):
    """Loads one file for each text. Takes the fields of InputOptions and TableOptions alike."""
    with ExitStack() as stack:

        def read(*texts, using=load, **options):
            sources = []
            for number, text in enumerate(texts, 1):
                path = tmp_path / f"t{number}.csv"
                path.write_bytes(text.encode() if isinstance(text, str) else text)
                sources.append(stack.enter_context(open_source(str(path))))
            table = {name: options.pop(name) for name in vars(TableOptions()) if name in options}
            work = Work(threads=2, warn=warnings_given.append)
            return using(sources, InputOptions(TableOptions(**table), **options), work)

        yield read


@pytest.fixture
def stream(read):
    def stream(*texts, **options):
        fitted = read(*texts, using=open_stream, **options).fitted(map)
        return [block for task in fitted.tasks for block in fitted.blocks(task)]

    return stream


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 256)
