"""Inputs, whole commands and their cost.

This process stays small, since a child's peak memory starts from its parent's.
"""

import csv
import math
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from array import array
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
WORK = HERE / ".work"
# An installed package has its bytecode, so a checkout must be allowed to keep its own.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
HCLUSTER = str(Path(sys.executable).with_name("hcluster"))
OURS, THEIRS = WORK / "ours.csv", WORK / "theirs.csv"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def dataset(shape, rows, width, seed=1, form="plain"):
    WORK.mkdir(exist_ok=True)
    ending = {"gzip": "csv.gz", "npy": "npy"}.get(form, "csv")
    path = WORK / f"{shape}-{rows}x{width}-{seed}-{form}.{ending}"
    if not path.exists():
        draft = path.with_name(f"draft-{path.name}")
        arguments = [HERE / "datasets.py", shape, rows, width, seed, form, draft]
        subprocess.run([sys.executable, *map(str, arguments)], check=True)
        draft.rename(path)
    return path


def ours(arguments, source, target=OURS):
    command, *options = shlex.split(arguments)
    return [HCLUSTER, command, source, *options, "-q", "-o", target]


def theirs(peer, source):
    name, *settings = peer.split()
    if name == "hcluster":
        return ours(" ".join(settings), source, THEIRS)
    if name == "R":
        return ["Rscript", HERE / "peers.R", settings[0], source, THEIRS, *settings[1:]]
    return [sys.executable, HERE / "peers.py", name, source, THEIRS, *settings]


def once(command, limit=900):
    """Infinite if the command fails or passes the limit."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=WORK)
    timer = threading.Timer(limit, os.kill, (process.pid, signal.SIGKILL))
    timer.start()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    timer.cancel()
    seconds = math.inf if process.returncode else time.perf_counter() - started
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)


def race(*commands, budget=20.0, most=5):
    """Each command's quickest run. They take turns, for as many rounds as fit into `budget`."""
    rounds = []
    while len(rounds) < most and sum(cost.seconds for costs in rounds for cost in costs) < budget:
        rounds.append([once(command) for command in commands])
    return [min(costs) for costs in zip(*rounds, strict=True)]


def heights_agree():
    def heights(path):
        with path.open() as file:
            return array("d", (float(row["height"]) for row in csv.DictReader(file)))

    pairs = zip(heights(OURS), heights(THEIRS), strict=True)
    return all(math.isclose(a, b, rel_tol=1e-7, abs_tol=1e-12) for a, b in pairs)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*names):
    print_row(*names)
    print_row(*["---"] * len(names))
