import bz2
import gzip
import io
import lzma
import os
import stat
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest

from hcluster_cli.errors import DataError, UsageError
from hcluster_cli.io.target import Targets


def write(path, data=b"new", inputs=()):
    with Targets([str(name) for name in inputs]) as targets:
        targets.open(str(path)).write([data])


def write_in_child(path, setup="", **streams):
    code = (
        f"from hcluster_cli.io.target import Targets\n{setup}\n"
        f"with Targets(['-']) as targets: targets.open({path!r}).write([b'new'])"
    )
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, **streams}
    return subprocess.run([sys.executable, "-B", "-c", code], text=True, **streams)


def test_files_appear_together_at_the_end(tmp_path):
    with Targets([]) as targets:
        for name in "ab":
            targets.open(str(tmp_path / name)).write([b"1", b"2"])
        assert not (tmp_path / "a").exists()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"12", "b": b"12"}


def test_an_interruption_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    old = tmp_path / "old"
    old.write_text("old")
    with pytest.raises(KeyboardInterrupt), Targets([]) as targets:
        targets.open(str(old)).write([b"new"])
        targets.open(str(tmp_path / "other"))
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_text() == "old"


def test_gzip_holds_no_time_and_the_suffix_is_under_it(tmp_path):
    path = tmp_path / "tree.NWK.gz"
    with Targets([]) as targets:
        target = targets.open(str(path))
        target.write([b"a", b"b"])
    assert target.suffix == ".nwk"
    assert gzip.decompress(path.read_bytes()) == b"ab"
    assert path.read_bytes()[4:8] == bytes(4)


def unzipped(data):
    return zipfile.ZipFile(io.BytesIO(data)).read("x.csv")


@pytest.mark.parametrize(
    ("suffix", "unpack"),
    [
        ("xz", lzma.decompress),
        ("bz2", bz2.decompress),
        ("zst", lambda data: pa.CompressedInputStream(pa.BufferReader(data), "zstd").read()),
        ("zip", unzipped),
    ],
)
def test_every_compression_that_is_read_is_written(tmp_path, suffix, unpack):
    path, data = tmp_path / f"x.csv.{suffix}", b"1,2\n" * 100_000
    write(path, data)
    assert unpack(path.read_bytes()) == data


def test_a_symlink_stays_and_its_file_keeps_its_mode(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o660)
    link.symlink_to("real")
    write(link)
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o660)


def test_a_new_file_has_the_usual_mode_and_may_have_the_longest_name(tmp_path):
    (tmp_path / "usual").touch()
    write(tmp_path / ("n" * 255))
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1


def test_a_named_pipe_is_written_in_place(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        write(pipe, bytes(300_000))
        assert received.result() == bytes(300_000)
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_standard_output_keeps_appending(tmp_path, name):
    log = tmp_path / "log"
    log.write_text("old ")
    with log.open("a") as stdout:
        write_in_child(name, stdout=stdout)
    assert log.read_text() == "old new"


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_the_input_is_refused_by_any_name(tmp_path, link):
    data = tmp_path / "data"
    data.write_text("old")
    link(tmp_path / "alias", data)
    with pytest.raises(UsageError, match="also the input"):
        write(tmp_path / "alias", inputs=[data])


def test_redirected_input_is_refused(tmp_path):
    data = tmp_path / "data"
    data.write_text("old")
    with data.open() as stdin:
        assert "also the input" in write_in_child(str(data), stdin=stdin).stderr
    assert data.read_text() == "old"


def test_one_place_takes_one_output(tmp_path):
    for first, second in [(f"{tmp_path}/a", f"{tmp_path}/./a"), (None, "/dev/stdout")]:
        with pytest.raises(UsageError, match="Two outputs"), Targets([]) as targets:
            targets.open(first)
            targets.open(second)


@pytest.mark.parametrize(
    ("name", "cause"), [("absent/a", "folder does not exist"), (".", "folder"), ("new/", "folder")]
)
def test_an_impossible_path_fails_at_once(tmp_path, name, cause):
    with Targets([]) as targets, pytest.raises(DataError, match=cause):
        targets.open(f"{tmp_path}/{name}")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_file_is_not_replaced(tmp_path):
    (tmp_path / "kept").touch(0o444)
    with pytest.raises(DataError, match="Permission denied"):
        write(tmp_path / "kept")


def test_running_out_of_room_leaves_no_file(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2, 2))"
    assert "DataError: Cannot write" in write_in_child(str(tmp_path / "out"), limit).stderr
    assert not list(tmp_path.iterdir())
