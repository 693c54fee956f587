"""What kind of file an input is, by its first bytes. A pipe has no name to go by."""

import re

from hcluster_cli.errors import DataError

TEXT, JSON_LINES, WORKBOOK = "text", "JSON Lines", "workbook"
PARQUET, ARROW, ARROW_STREAM, NUMPY = "Parquet", "Arrow", "Arrow stream", "NumPy"
RANDOM_ACCESS_KINDS = (PARQUET, ARROW, ARROW_STREAM, NUMPY, WORKBOOK)
PACKINGS = ("gz", "xz", "zst", "bz2", "zip", "tar")
MODEL = "model"
MODEL_START = b'{"format":"hcluster model"'

_SIGNATURES = {
    MODEL: re.escape(MODEL_START),
    "tar": rb"(?s).{257}ustar(\0| {2}\0)",
    "gz": rb"\x1f\x8b",
    "xz": rb"\xfd7zXZ\0",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # pzstd begins with a frame to skip.
    "bz2": rb"BZh[1-9]1AY&SY",
    "zip": rb"PK\x03\x04",
    PARQUET: rb"PAR1\x15",
    ARROW: rb"ARROW1\0",
    ARROW_STREAM: rb"\xff{4}",
    NUMPY: rb"\x93NUMPY",
    WORKBOOK: rb"\xd0\xcf\x11\xe0",
    JSON_LINES: rb'(\xef\xbb\xbf)?\s*\{[ \t]*["}]',
}
_EXPORT = "Save or export the table as CSV or Parquet first."
_FOREIGN_BINARY = {
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"X\n\0\0\0|RD[AX][23]\n": "an R data file",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never opened",
    rb"FEA1": "a Feather file of version 1",
    rb"ORC\n|Obj\x01": "an ORC or Avro file",
    rb"MATLAB \d": "a MATLAB file",
    rb"\$FL[23]|<stata_dta>|\0{12}\xc2\xea\x81": "an SPSS, Stata or SAS file",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff": "an image",
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "a 7-Zip, RAR or LZ4 archive",
}
# Each of these could be split into cells, and would then give wrong numbers or a puzzling error.
_FOREIGN_TEXT = {
    r"\{\s*\n|\[\s*[\n\[{]|\[[^\]\n]*,[^\]\n]*\],?\s*(\n|$)": (
        "JSON. Save it as JSON Lines, with one object on each line."
    ),
    r"(?i)<(\?xml|!doctype|html|table)": f"a web page or XML. {_EXPORT}",
    r"\(+[^\n()]*,[^\n]*(\)[^\n]*;|\):|,\()|\(+\s*\n|#NEXUS": (
        "a tree. To cut it, use hcluster cut."
    ),
    r">[^\n]*\n[A-Za-z*-]{10}": "FASTA. Compute distances first, and give --distances.",
    r"##fileformat=VCF": "a VCF file. Compute distances first, and give --distances.",
    r"%%MatrixMarket|\S+( \d+:[-.\de]+){3,} ?\n|(?is:[%@].*\n@data\s+\{)": (
        "a sparse matrix. Save it with a cell for every column first."
    ),
    r"version https://git-lfs": "a Git LFS pointer. Fetch the file with: git lfs pull",
}
SIGNATURE_BYTES = 4096


def kind_of(start: bytes, name: str) -> str:
    """Return the kind or the packing of a file, or refuse a binary file that is not read."""
    if start.isascii() and b"\0" not in start and start[:1] not in b"{ \t\r\nBFMOPR$%<":
        return TEXT  # No pattern below could match, so none need be compiled.
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return kind
    for signature, what in _FOREIGN_BINARY.items():
        if re.match(signature, start):
            raise DataError(f"{name} is {what}. {_EXPORT}")
    return TEXT


def refuse_foreign_text(start: bytes, name: str) -> None:
    """Refuse text that is in some other format than a delimited table."""
    text = start[:SIGNATURE_BYTES].decode("utf-8-sig", "ignore").replace("\r\n", "\n").lstrip()
    if text[:1] not in "{[<(#>%@v" and ":" not in text.partition("\n")[0]:
        return  # No pattern below could match, so none need be compiled.
    for signature, what in _FOREIGN_TEXT.items():
        if re.match(signature, text):
            raise DataError(f"{name} looks like {what}")
