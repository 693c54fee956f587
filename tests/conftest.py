import hashlib
import os
from pathlib import Path

ROOT = Path(__file__).parent.parent


def _source_hash():
    digest = hashlib.sha256()
    for room in ("algorithms", "dendrogram", "geometry"):
        for path in sorted((ROOT / "hcluster_cli" / room).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


# Numba notices a change in a kernel's own file, but not in the functions that it calls.
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".pytest_cache" / "numba" / _source_hash())
