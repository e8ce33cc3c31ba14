"""Reuse saves time and never changes the bytes."""

import os
import time

import pytest

from support import envs
from support.product import ENVPACK, envpack, envpack_json, run, write


def assert_same_as_fresh(env, archive, **options):
    fresh = archive.with_name("fresh.tar.gz")
    envpack("-p", env, "-o", fresh, **options)
    assert archive.read_bytes() == fresh.read_bytes()


def test_after_one_package_changed(conda, tmp_path):
    archive = tmp_path / "env.tar.gz"
    assert envpack_json("-p", conda, "-o", archive)["reused"] == 0
    envs.uv_install(conda, "idna")
    result = envpack_json("-p", conda, "-o", archive, "-f")
    assert result["reused"] > 0.9 * result["size"]
    assert_same_as_fresh(conda, archive)


def test_decides_by_content_not_by_time(tiny, tmp_path):
    archive, path = tmp_path / "env.tar.gz", tiny / "share/data.txt"
    envpack("-p", tiny, "-o", archive)
    old = path.stat()
    path.write_text(path.read_text().upper())
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    envpack("-p", tiny, "-o", archive, "-f")
    assert_same_as_fresh(tiny, archive)


def test_rebuilt_environment_with_a_fixed_time(venv, tmp_path):
    given = {"SOURCE_DATE_EPOCH": "1600000000"}
    envs.uv_install(venv, "--link-mode", "copy", "pygments")
    envpack("-p", venv, "-o", tmp_path / "old.tar.gz", env=given)
    # Other packages' files are hard links, which tests that run meanwhile are reading.
    for path in envs.site_of(venv).glob("pygments/**/*.py"):
        path.touch()
    result = envpack_json(
        "-p", venv, "-o", tmp_path / "new.tar.gz", "--reuse", tmp_path / "old.tar.gz", env=given
    )
    assert result["reused"] > 0.99 * result["size"]


@pytest.mark.parametrize("fault", ["flipped", "cut", "foreign", "other level", "absent"])
def test_unusable_old_archive_costs_only_time(fault, tiny, tmp_path):
    old = tmp_path / "old.tar.gz"
    envpack("-p", tiny, "-o", old, "--compress-level", "5" if fault == "other level" else "4")
    data = old.read_bytes()
    damaged = {
        "flipped": data[:500] + bytes([data[500] ^ 4]) + data[501:],
        "cut": data[:-100],
        "foreign": b"text",
    }
    write(old, damaged.get(fault, data))
    if fault == "absent":
        old.unlink()
    envpack("-p", tiny, "-o", tmp_path / "new.tar.gz", "--reuse", old)
    assert_same_as_fresh(tiny, tmp_path / "new.tar.gz")


@pytest.mark.core
def test_remembered_hashes_never_give_stale_bytes(venv, site, tmp_path):
    for number in range(3000):
        write(site / f"package/module_{number}.py", f"NUMBER = {number}\n")
    large = write(site / "large.bin", b"\0" + b"a" * 7_000_000 + os.fsencode(f" {venv}/lib "))
    time.sleep(3)  # a file that has just been written is not remembered
    given, output = {"ENVPACK_CACHE": tmp_path / "cache"}, tmp_path / "a.tar.gz"
    envpack(venv, "-o", output, env=given)
    first = output.read_bytes()
    trace = ["strace", "-f", "--trace=openat", "-o", tmp_path / "trace"]
    run(*trace, ENVPACK, venv, "-fo", output, env=given)
    assert output.read_bytes() == first
    assert (tmp_path / "trace").read_text().count("/module_") < 1500

    for path, start in ((site / "package/module_7.py", b"NUMBER = 8"), (large, b"b")):
        before = path.stat()
        with open(path, "r+b") as file:
            file.write(start)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    envpack(venv, "-fo", output, env=given)
    envpack(venv, "-o", tmp_path / "fresh.tar.gz", env={"ENVPACK_CACHE": tmp_path / "empty"})
    assert output.read_bytes() == (tmp_path / "fresh.tar.gz").read_bytes() != first


@pytest.mark.core
def test_bytecode_is_compiled_once(venv, site, tmp_path):
    for number in range(1500):
        write(site / f"package/module_{number}.py", f"NUMBER = {number}\n")
    given, output = {"ENVPACK_CACHE": tmp_path / "cache"}, tmp_path / "a.tar.gz"

    def pack_and_count_compilers():
        trace = ["strace", "-f", "--trace=execve", "-o", tmp_path / "trace"]
        run(*trace, ENVPACK, venv, "--compile", "-fo", output, env=given)
        fresh, unusable = tmp_path / "fresh.tar.gz", {"ENVPACK_CACHE": "/proc/none"}
        envpack(venv, "--compile", "--reuse", "none", "-fo", fresh, env=unusable)
        assert output.read_bytes() == fresh.read_bytes()
        return (tmp_path / "trace").read_text().count('"-S", "-s", "-B"')

    batches = pack_and_count_compilers()
    assert batches > 2
    assert pack_and_count_compilers() == 0
    write(site / "package/module_7.py", "NUMBER = 8\n")
    assert pack_and_count_compilers() == 1

    [folder] = tmp_path.glob("cache/*/env/bytecode")
    for kept in folder.iterdir():
        kept.write_bytes(kept.read_bytes()[:-1] + b"?")
        os.utime(kept, (0, 0))
    assert pack_and_count_compilers() == batches
    assert len(list(folder.iterdir())) == batches
