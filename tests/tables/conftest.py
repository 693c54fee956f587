from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from hcluster_cli.io.source import open_source
from hcluster_cli.io.table import TableOptions, chunks
from hcluster_cli.prepare import dataset, inference
from hcluster_cli.prepare.dataset import Dataset
from hcluster_cli.prepare.files import open_batches
from hcluster_cli.prepare.loading import load_table
from hcluster_cli.prepare.options import Preparation
from hcluster_cli.prepare.reader import open_reader
from hcluster_cli.runtime.work import Work


@pytest.fixture
def warnings_given():
    return []


@pytest.fixture
def opened(tmp_path, warnings_given):
    """Opens one file for each text. Takes the fields of Preparation and TableOptions alike."""
    with ExitStack() as stack:

        def opened(*texts, **options):
            sources = []
            for number, text in enumerate(texts, 1):
                path = tmp_path / f"t{number}.csv"
                path.write_bytes(text.encode() if isinstance(text, str) else text)
                sources.append(stack.enter_context(open_source(str(path))))
            table = {name: options.pop(name) for name in vars(TableOptions()) if name in options}
            work = Work(threads=2, warn=warnings_given.append)
            preparation = Preparation(table=TableOptions(**table), **options)
            return open_reader(sources, preparation, work), work

        yield opened


@pytest.fixture
def read(opened):
    """Loads a table, and gives the fields of its Rows and its TableInfo together."""

    def read(*texts, **options):
        reader, work = opened(*texts, **options)
        dataset = Dataset(load_table(reader, work)[0], work)
        fields = vars(dataset.rows) | vars(dataset.info)
        fields |= {"feature_names": dataset.info.feature_names}
        return SimpleNamespace(**fields, place_of_point=dataset.rows.place_of_point)

    return read


@pytest.fixture
def stream(opened):
    def stream(*texts, **options):
        reader, work = opened(*texts, **options)
        return list(Dataset(open_batches(reader, work), work).map(lambda batch: batch, "Reading"))

    return stream


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 256)
    monkeypatch.setattr(inference, "_SAMPLE_CELLS", 40)
    monkeypatch.setattr(dataset, "_CELLS_PER_BATCH", 40)
