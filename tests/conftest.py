import os
from pathlib import Path

ROOT = Path(__file__).parent.parent

os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".pytest_cache" / "numba")
