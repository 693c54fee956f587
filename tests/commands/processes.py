"""The command as a process of its own."""

import os
import subprocess
import sys
import time

from tests.conftest import ROOT

COMMAND = [sys.executable, "-m", "hcluster_cli"]


def environment(**more):
    return {**os.environ, "PYTHONPATH": str(ROOT), **more}


def start(line, command=COMMAND, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    options = {**pipes, "env": environment(), "text": True, **options}
    return subprocess.Popen([*command, *line.split()], **options)


def finish(process, text=None):
    out, err = process.communicate(text, timeout=240)
    return process.returncode, out, err


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
