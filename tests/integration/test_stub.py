"""bin/envpack-unpack and its other names."""

import os
import random
import signal
import subprocess

import pytest

from support import envs
from support.cache import call
from support.product import (
    ENVPACK,
    bare,
    bare_python,
    envpack,
    extract,
    manifest_of,
    run,
    ship,
    signalled_at,
    snapshot,
    write,
)

COMPILED_IN = "import _ssl; print(_ssl.get_default_verify_paths()[1])"


@pytest.fixture
def tree(packed, tmp_path):
    return extract(packed(envs.small_conda()), tmp_path / "tree")


def unpack(tree, at, name="envpack-unpack", **options):
    return bare(tree, f"{at}/bin/{name}", at=at, shell=False, **{"writable": True, **options})


def test_again_and_after_any_move(tree):
    sizes = {
        f["path"]: (tree / f["path"]).stat().st_size
        for f in manifest_of(tree)["fixups"]
        if f["kind"] == "padded"
    }
    assert "bin/.python3.12-real" in sizes
    for at in ["/a", "/a", "/a/b", "/" + "x" * 254, "/usr", "/job/env"]:
        result = unpack(tree, at, "conda-unpack")
        assert (result.stdout, result.stderr) == ("", "")
        assert bare_python(tree, COMPILED_IN, at=at, shell=False) == f"{at}/ssl/cert.pem"
        envpack("verify", tree)
    assert sizes == {path: (tree / path).stat().st_size for path in sizes}


@pytest.mark.parametrize("relocated", [False, True])
@pytest.mark.parametrize("kind", ["conda", "venv"])
def test_unpacked_tree_is_packed_again(kind, relocated, tmp_path):
    env = envs.small_conda() if kind == "conda" else envs.make_venv(tmp_path / "venv", "six")
    first, _ = ship(env, tmp_path / "first")
    if relocated:
        run(first / "bin/envpack-unpack")
    second, _ = ship(first, tmp_path / "second")
    code = "import six, ssl, sqlite3, zoneinfo; zoneinfo.ZoneInfo('UTC'); print(len(ssl.create_default_context().get_ca_certs()) > 0)"
    assert bare_python(second, code) == "True"
    assert "/env/lib" in bare(second, "/job/env/bin/pip", "--version").stdout
    unpack(second, "/job/env")
    if kind == "conda":
        assert bare_python(second, COMPILED_IN) == "/job/env/ssl/cert.pem"


def test_eight_at_once(tree, tmp_path):
    for attempt in range(4):
        tree = tree.rename(tmp_path / f"race{'x' * attempt}")
        stubs = [subprocess.Popen([tree / "bin/envpack-unpack"]) for _ in range(8)]
        assert [stub.wait() for stub in stubs] == [0] * 8
        assert (tree / ".envpack/location").read_text() == f"{tree}\n"
        envpack("verify", tree)


def test_killed_at_any_point(tree, tmp_path):
    draws = random.Random(7)
    location = tree / ".envpack/location"
    cut_short = 0
    for attempt in range(12):
        tree = tree.rename(tmp_path / f"place{'x' * draws.randrange(40)}{attempt}")
        location = tree / ".envpack/location"
        killer = signalled_at("rename", "KILL", draws.randrange(2, 12))
        run(*killer, tree / "bin/envpack-unpack", status=-signal.SIGKILL)
        cut_short += len(location.read_text().splitlines()) > 1
    assert cut_short > 0
    run(tree / "bin/envpack-unpack")
    assert location.read_text() == f"{tree}\n"
    envpack("verify", tree)


def test_running_python_read_only_files_and_hard_links(tree, tmp_path):
    library = tree / "lib/libcrypto.so.3"
    library.chmod(0o555)
    os.link(library, tmp_path / "other-name")
    original = library.read_bytes()
    script = "import ssl, subprocess, sys; subprocess.run([sys.prefix + '/bin/envpack-unpack'], check=True)"
    bare_python(tree, script, writable=True)
    assert library.stat().st_mode & 0o777 == 0o555 and b"/job/env/ssl" in library.read_bytes()
    assert (tmp_path / "other-name").read_bytes() == original


def unchanged_apart_from_lock(before, tree):
    own = tree / ".envpack"
    return all(
        before.get(p) == s for p, s in snapshot(tree).items() if p not in (own, own / "lock")
    )


def test_destination_too_long(tree):
    before = snapshot(tree)
    message = unpack(tree, "/" + "x" * 255, status=1).stderr
    assert "room for a prefix of 255 bytes" in message and ("bin/" in message or "lib/" in message)
    assert unchanged_apart_from_lock(before, tree)


def test_changed_file_stops_it_before_any_write(tree):
    last = manifest_of(tree)["fixups"][-1]["path"]
    write(tree / last, (tree / last).read_bytes() + b"edit")
    before = snapshot(tree)
    assert f"{last}: has changed" in unpack(tree, "/job/env", status=1).stderr
    assert unchanged_apart_from_lock(before, tree)


def test_read_only_tree(tree):
    assert "is read-only" in unpack(tree, "/job/env", writable=False, status=1).stderr
    result = bare(tree, "/job/env/bin/envpack-python", "-c", "print('started')", shell=False)
    assert result.stdout == "started\n" and len(result.stderr.splitlines()) == 1


def test_launcher_relocates_then_becomes_python(tree):
    expected = "/job/env/ssl/cert.pem"
    assert bare_python(tree, COMPILED_IN, python="bin/envpack-python", writable=True) == expected
    assert bare_python(tree, COMPILED_IN, python="bin/envpack-python") == expected


def test_nuls_in_other_binaries_are_not_padding(tiny, tmp_path):
    source = f'char path[1024] = "{tiny}/data"; int puts(const char*); int main() {{ puts(path); }}'
    (tiny / "bin").mkdir()
    call("gcc", "-x", "c", "-", "-o", tiny / "bin/tool", input=source)
    tree, _ = ship(tiny, tmp_path)
    unpack(tree, "/short")
    assert os.path.normpath(run(tree / "bin/tool").stdout.strip()) == "/short/data"
    assert "bin/.tool-real" in unpack(tree, "/" + "x" * 200).stderr
    assert run(tree / "bin/tool").stdout == f"{tiny}/data\n"


def test_memory_does_not_follow_file_size(tiny, tmp_path):
    write(tiny / "big.txt", f"{tiny}/a\n".encode() + b"x" * 200_000_000 + f"\n{tiny}/b\n".encode())
    peak = ["/usr/bin/time", "-f", "%M"]
    packing = run(*peak, ENVPACK, "-q", "-j2", "-p", tiny, "-o", tmp_path / "a.tar.gz")
    tree = extract(tmp_path / "a.tar.gz", tmp_path / "out")
    relocating = run(*peak, tree / "bin/envpack-unpack")
    assert int(packing.stderr) < 60_000 and int(relocating.stderr) < 30_000
    assert (tree / "big.txt").read_bytes().endswith(f"\n{tree}/b\n".encode())


def test_unpack_command(packed, tmp_path):
    archive = packed(envs.small_conda())
    tree = tmp_path / "new/env"
    envpack("unpack", archive, tree)
    assert bare_python(tree, COMPILED_IN, at=str(tree)) == f"{tree}/ssl/cert.pem"
    plain = extract(archive, tmp_path / "plain")
    for path in plain.glob("lib/python3.12/*.py"):
        if "sysconfig" not in path.name:
            ours, theirs = (tree / path.relative_to(plain)).stat(), path.stat()
            assert (ours.st_mtime, ours.st_mode) == (theirs.st_mtime, theirs.st_mode)
    assert "not an empty folder" in envpack("unpack", archive, tree, status=1).stderr


def test_unpack_fills_an_empty_folder_and_clears_a_killed_runs_remains(tiny, tmp_path):
    envpack("-p", tiny, "-o", tmp_path / "a.tar.gz", "--compress-level", "1")
    folder = tmp_path / "here"
    folder.mkdir(mode=0o700)
    before = folder.stat()
    command = [*signalled_at("write", "KILL"), ENVPACK, "unpack", "../a.tar.gz", "."]
    run(*command, cwd=folder, status=-signal.SIGKILL)
    assert os.listdir(folder)
    envpack("unpack", "../a.tar.gz", ".", cwd=folder)
    assert (folder.stat().st_ino, folder.stat().st_mode) == (before.st_ino, before.st_mode)
    assert (folder / "etc/where.conf").read_text() == f"home={folder}/etc\n"
    envpack("verify", folder)
