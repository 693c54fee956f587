"""A seeded mutation fuzzer: every input must give a result or an HclusterError, and soon.

Run a fuzzer as `python fuzz/fuzz_newick.py SECONDS [SEED]`.
"""

from __future__ import annotations

import argparse
import random
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path

from hcluster_cli.errors import HclusterError

HANG_SECONDS = 10
TOKENS = [
    *(bytes([byte]) for byte in b",;:\t \n\r\"'()[]#._-+e019a\0\xff"),
    *b'NA nan inf -1 1e999 1e-999 99999999999999999999 1,5 "" True'.split(),
    *(text.encode() for text in ("\r\n", "\n\n", "\ufeff", "\u00a0", "\u2028", "é", "名", "²")),
]


def mutate(data: bytes, seeds: list[bytes], rng: random.Random) -> bytes:
    """Replace a short stretch of `data`, or drop, repeat or move one of its lines."""
    if data and rng.random() < 0.2:
        lines = data.splitlines(keepends=True)
        line = lines.pop(rng.randrange(len(lines)))
        for _ in range(rng.randrange(3)):
            lines.insert(rng.randint(0, len(lines)), line)
        return b"".join(lines)
    start = rng.randint(0, len(data))
    stop = start + rng.choice([0, 0, 0, 1, 1, 1, 2, 8, len(data)])
    other = rng.choice(seeds)
    spliced = other[rng.randint(0, len(other)) :][: rng.randint(1, 20)]
    token = rng.choice(TOKENS)
    return data[:start] + rng.choice([b"", token, token, token * 3, spliced]) + data[stop:]


def fuzz(seeds: list[bytes], read: Callable[[str], object]) -> None:
    """Give `read` the paths of mutated seeds. Print each distinct failure, and exit 1 if any."""
    parser = argparse.ArgumentParser()
    parser.add_argument("seconds", type=float)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    deadline = time.monotonic() + arguments.seconds
    failures: dict[str, bytes] = {}
    runs = 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        while time.monotonic() < deadline:
            data = rng.choice(seeds)
            for _ in range(rng.randint(1, 4)):
                data = mutate(data, seeds, rng)
            path.write_bytes(data)
            runs += 1
            failure = _failure(read, str(path))
            if failure and failure[0] not in failures:
                failures[failure[0]] = data
                print(f"{data!r}\n    {failure[0]}: {failure[1]}", flush=True)
    print(f"{runs} inputs, {len(failures)} distinct failures")
    sys.exit(bool(failures))


def _failure(read: Callable[[str], object], path: str) -> tuple[str, str] | None:
    """Where and how `read` fails. A library's warning counts, since users would see it."""
    signal.signal(signal.SIGALRM, _hang)
    signal.alarm(HANG_SECONDS)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            read(path)
    except HclusterError:
        pass
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = ([frame for frame in frames if "hcluster_cli" in frame.filename] or frames)[-1]
        return f"{Path(frame.filename).name}:{frame.lineno} {type(error).__name__}", str(error)
    finally:
        signal.alarm(0)
    return None


def _hang(*_: object) -> None:
    raise RuntimeError(f"no answer in {HANG_SECONDS} s")
