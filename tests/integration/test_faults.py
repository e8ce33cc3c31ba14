"""Faults while packing: the message, the exit status, and what is left on disk."""

import os
import signal
import subprocess
import tarfile

import pytest

from support.extremes import huge_file_env, many_files_env
from support.product import ENVPACK, envpack, run, signalled_at, unprivileged, write


@pytest.fixture
def heavy(tiny):
    """An environment whose archive is far larger than a pipe, and whose last file is packed last."""
    write(tiny / "share/bulk", os.urandom(15_000_000).hex())
    write(tiny / "zz/last.txt", "original")
    return tiny


def rewrite_with_the_old_time(path):
    old = path.stat()
    path.write_text("ORIGINAL")
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))


def start_packing(env):
    """Returns once the files are scanned. The pack then waits, early on, for its output to be read."""
    command = [ENVPACK, "-j1", "-p", env, "-o", "-"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.stderr.readline().startswith(b"Reading")
    return process


@pytest.mark.parametrize("suffix", ["tar.gz", "zip", "squashfs", "no-archive"])
def test_disk_full(suffix, tiny, tmp_path):
    script = """"$1" -q -p "$2" -o "$3"; ls -lRA --full-time . >../before
head -c 9000000 /dev/urandom >"$2/random"; "$1" -q -f -p "$2" -o "$3"; echo "status $?"
ls -lRA --full-time . | cmp - ../before"""
    small = tmp_path / "small"
    small.mkdir()
    sandbox = unprivileged("--size", "6000000", "--tmpfs", small, "--chdir", small)
    result = run(*sandbox, "sh", "-c", script, "sh", ENVPACK, tiny, f"env.{suffix}")
    assert result.stdout == "status 1\n"
    assert f"env.{suffix}" in result.stderr and "No space left on device" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_leaves_the_old_archive_and_nothing_else(number, heavy, tmp_path):
    old = write(tmp_path / "out/env.tar.gz", "old")
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    command = [*signalled_at("write", number.name, 4), ENVPACK, "-j1", "-p", heavy, "-fo", old]
    run(*command, preexec_fn=restore, status=-number)
    assert os.listdir(old.parent) == [old.name] and old.read_text() == "old"


def test_signal_while_unpacking_leaves_nothing(tiny, tmp_path):
    envpack("-p", tiny, "-o", tmp_path / "a.tar.gz")
    command = [ENVPACK, "unpack", "-j1", tmp_path / "a.tar.gz", tmp_path / "out/env"]
    run(*signalled_at("write", "TERM"), *command, status=-signal.SIGTERM)
    assert os.listdir(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("disturb", "cause"),
    [
        (lambda path: path.write_text("ORIGINAL"), "changed while"),
        (lambda path: path.write_text("short"), "changed while"),
        (rewrite_with_the_old_time, "changed while"),
        (lambda path: path.unlink(), "No such file"),
    ],
)
def test_file_disturbed_mid_pack(disturb, cause, heavy):
    with start_packing(heavy) as process:
        disturb(heavy / "zz/last.txt")
        message = process.communicate(timeout=900)[1].decode()
    assert process.returncode == 1 and f"{heavy}/zz/last.txt" in message and cause in message


@pytest.mark.parametrize("name", ["share/data.txt", "share"])
def test_unreadable(name, tiny, tmp_path):
    (tiny / name).chmod(0)
    command = [*unprivileged(), ENVPACK, "-p", tiny, "-o", tmp_path / "a.tar.gz"]
    message = run(*command, status=1).stderr
    assert f"{tiny}/{name}: " in message and "Permission denied" in message and "hint: " in message
    assert list(tmp_path.iterdir()) == [tiny]
    run(*command, "--exclude", "share/*")
    (tiny / name).chmod(0o755)


def test_output_inside_the_environment(tiny):
    contents = []
    for _ in range(2):
        envpack("-p", ".", "-o", "share/env.tar.gz", "-f", cwd=tiny)
        contents.append((tiny / "share/env.tar.gz").read_bytes())
    with tarfile.open(tiny / "share/env.tar.gz") as tar:
        assert "share/env.tar.gz" not in tar.getnames()
    assert contents[0] == contents[1]


def test_standard_output_redirected_into_the_environment(tiny):
    run("sh", "-c", '"$0" -p . -o - >out.tar.gz', ENVPACK, cwd=tiny)
    with tarfile.open(tiny / "out.tar.gz") as tar:
        assert "out.tar.gz" not in tar.getnames()


def test_output_problems_are_known_before_any_work(tiny, tmp_path):
    # Were the environment looked at first, this would be the error.
    write(tiny / "bin/python", "#!/bin/sh\nexit 1\n", 0o755)
    old = write(tmp_path / "old.tar.gz", "old")
    assert "already exists" in envpack("-p", tiny, "-o", old, status=1).stderr
    assert (
        "not an existing folder"
        in envpack("-p", tiny, "-o", tmp_path / "no/a.tar.gz", status=1).stderr
    )
    read_only = unprivileged("--ro-bind", tmp_path, tmp_path)
    assert "Read-only" in run(*read_only, ENVPACK, "-p", tiny, "-o", old, "-f", status=1).stderr
    assert old.read_text() == "old"


def test_output_that_is_a_fifo_or_a_link_is_written_through(tiny, tmp_path):
    os.mkfifo(tmp_path / "fifo.tar.gz")
    with subprocess.Popen([ENVPACK, "-q", "-p", tiny, "-o", tmp_path / "fifo.tar.gz"]):
        piped = subprocess.check_output(["cat", tmp_path / "fifo.tar.gz"], timeout=900)
    (tmp_path / "link.tar.gz").symlink_to(write(tmp_path / "real", "old"))
    envpack("-p", tiny, "-o", tmp_path / "link.tar.gz", "-f")
    assert (tmp_path / "fifo.tar.gz").is_fifo() and (tmp_path / "real").read_bytes() == piped


def test_reader_that_goes_away(heavy):
    with start_packing(heavy) as process:
        process.stdout.close()
        assert b"Broken pipe" in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "suffix",
    ["tar.gz", "tar", "tar.bz2", "tar.xz", "tar.zst", "zip", "squashfs", "no-archive", "run"],
)
@pytest.mark.parametrize("shape", ["one 9 GiB file", "200,000 files"])
def test_extremes_in_bounded_memory(shape, suffix, tmp_path):
    env, files = (huge_file_env(), 1) if "GiB" in shape else (many_files_env(200_000), 200_000)
    output = tmp_path / f"a.{suffix}"
    result = run(
        "/usr/bin/time",
        "-f",
        "%M",
        ENVPACK,
        "-q",
        "-j2",
        "--compress-level",
        "1",
        "-p",
        env,
        "-o",
        output,
    )
    fixed = 250e6 if suffix == "tar.zst" else 150e6  # zstd works on 16 MiB at a time
    assert int(result.stderr) * 1024 < fixed + 1000 * files
    if suffix == "squashfs":
        listed = run("unsquashfs", "-ll", output).stdout
        assert str(9 * 2**30) in listed if files == 1 else listed.count("\n") > files
    else:
        envpack("verify", output)
    if suffix == "zip":
        run("unzip", "-tq", output)


@pytest.mark.parametrize(
    "url", ["s3://bucket/env.tar.gz", "hdfs:///env.tar.gz", "dbfs:/env.tar.gz"]
)
def test_url_is_no_local_folder(url, tiny, tmp_path):
    result = envpack("-p", tiny, "-fo", url, cwd=tmp_path, env={"PATH": "/nowhere"}, status=1)
    assert ("is a URL" if url.startswith("dbfs") else "is not on PATH") in result.stderr
    assert list(tmp_path.iterdir()) == [tiny]
    envpack("-p", tiny, "-o", tmp_path / "a.tar")
    assert "is a URL" in envpack("unpack", "a.tar", url, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("suffix", "call"),
    [("no-archive", "renameat2"), ("no-archive", "unlinkat"), ("tar.gz", "rename")],
)
def test_what_a_kill_leaves_goes_with_the_next_run(suffix, call, tiny, tmp_path):
    out = tmp_path / "out"
    command = [ENVPACK, "-p", tiny, "-fo", out / f"env.{suffix}"]
    run(*command)
    calls = "unlink,unlinkat" if call == "unlinkat" else call
    run(*signalled_at(calls, "KILL"), *command, status=-signal.SIGKILL)
    assert len(os.listdir(out)) == 2
    run(*command)
    assert os.listdir(out) == [f"env.{suffix}"]
