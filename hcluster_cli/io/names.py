"""What the name of an output file says about its content."""

from pathlib import Path

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
TYPED_SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".xlsx")
UNWRITTEN_SUFFIXES = (
    *(".tar", ".tgz", ".7z", ".lz4", ".lzma", ".zstd"),
    *(".feather", ".arrow", ".npy", ".json", ".xls", ".ods"),
)
"""Under one of these names, delimited text would mislead whatever opens the file."""


def suffixes_of(path: str) -> tuple[str, str]:
    """Return the suffix of the content and that of its compression, in lower case or empty."""
    name = Path(path.lower())
    if name.suffix in _COMPRESSED_SUFFIXES:
        return Path(name.stem).suffix, name.suffix
    return name.suffix, ""
