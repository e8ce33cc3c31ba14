"""inspect, verify, diff, and targets."""

import gzip
import os
import signal

import pytest

from support import envs
from support.product import envpack, envpack_json, extract, run, ship, write


def test_inspect_archive_tree_and_environment_agree(packed, tmp_path):
    env = envs.small_conda()
    report = envpack_json("inspect", packed(env))
    assert report == envpack_json("inspect", env)
    assert report == envpack_json("inspect", extract(packed(env), tmp_path / "out"))
    assert report["python"].startswith("3.12.") and report["machine"] == os.uname().machine
    assert report["packages"][0]["name"] == "python" and report["glibc_files"]
    assert {"path": "lib/libcrypto.so.3", "kind": "padded"} in report["needs_stub"]
    text = envpack("inspect", packed(env)).stdout
    assert "█" in text and f"{report['glibc']} or later, set by {report['glibc_files'][0]}" in text


def test_inspect_reads_only_the_end(packed, tmp_path):
    data = packed(envs.small_conda()).read_bytes()
    hollow = write(
        tmp_path / "a.tar.gz", data[:10] + bytes(len(data) - 1_000_010) + data[-1_000_000:]
    )
    assert envpack_json("inspect", hollow)["kind"] == "conda"


def test_nothing_from_an_archive_runs_without_run(venv, site, tmp_path):
    write(
        site / "trap.pth",
        f"import os; os.access('{tmp_path}/armed', 0) and os.mkdir('{tmp_path}/ran')",
    )
    tree, _ = ship(venv, tmp_path)
    write(tmp_path / "armed", "")
    for path in (tmp_path / "env.tar.gz", tree):
        for command in (["inspect", path], ["verify", path], ["diff", path, path]):
            envpack(*command)
    envpack("unpack", tmp_path / "env.tar.gz", tmp_path / "new")
    assert not (tmp_path / "ran").exists()
    envpack("verify", "--run", tree)
    assert (tmp_path / "ran").exists()


@pytest.mark.core
def test_verify_names_each_fault_of_a_tree(tiny, tmp_path):
    write(tiny / "bin/tool", "x", 0o755)
    write(tiny / "gone", "x")
    tree, _ = ship(tiny, tmp_path)
    assert envpack_json("verify", tree)["ok"]
    write(tree / "share/data.txt", "DATA\n" * 1000)
    write(tree / "etc/where.conf", "home=/other/etc\n")
    write(tree / "share/added", "")
    write(tree / "share/__pycache__/added", "")
    (tree / "gone").unlink()
    (tree / "bin/tool").chmod(0o644)
    assert envpack_json("verify", tree, status=1)["error"]["cause"].split(": ")[1].split(", ") == [
        "bin/tool is no longer executable",
        "etc/where.conf has other content",
        "gone is missing",
        "share/__pycache__/added is not in the manifest",
        "share/added is not in the manifest",
        "share/data.txt has other content",
    ]


def test_diff(venv, tmp_path):
    envs.uv_install(venv, "six==1.15.0", "idna")
    a, b = tmp_path / "a.tar.gz", tmp_path / "b.tar.zst"
    envpack("-p", venv, "-o", a)
    assert envpack("diff", a, venv).stdout == "No differences\n"
    envs.uv("pip", "uninstall", "--python", venv / "bin/python", "idna")
    envs.uv_install(venv, "six==1.16.0", "pygments")
    envpack("-p", venv, "-o", b)
    report = envpack_json("diff", a, b, status=1)
    changes = {p["name"]: (p["change"], p["size_change"] > 0) for p in report["packages"]}
    assert changes == {
        "idna": ("removed", False),
        "pygments": ("added", True),
        "six": ("changed", True),
    }
    sizes = [envpack_json("inspect", archive)["size"] for archive in (a, b)]
    assert (
        report["size_change"]
        == sizes[1] - sizes[0]
        == sum(f["size_change"] for f in report["files"])
    )
    assert "changed package six 1.15.0 -> 1.16.0" in envpack("diff", a, b, status=1).stdout


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            ["--target", "rhel7", "--python-prefix", "/usr"],
            ["target has 2.17", "numpy", "pyarrow", "manylinux_2_17"],
        ),
        (["--target-python", "3.1"], ["target is Python 3.1"]),
    ],
)
def test_missed_target_leaves_no_archive(options, expected, tmp_path):
    message = envpack(
        "-p", envs.science_venv(), "-o", tmp_path / "a.tar.gz", *options, status=1
    ).stderr
    assert [text for text in expected if text not in message] == []
    assert list(tmp_path.iterdir()) == []


def test_target_that_is_met():
    env = envs.small_conda()
    floor = envpack_json("-p", env, "--dry-run")["glibc"]
    envpack("-p", env, "--dry-run", "--target-glibc", floor, "--target-python", "3.12")


def test_x11_for_tk_does_not_raise_the_floor():
    facts = envpack_json("-p", envs.small_conda(), "--dry-run", "--target", "rhel7")
    assert (facts["glibc"], facts["carried_glibc"] or None) == ("2.17", None)


def test_package_with_two_metadata_folders_is_listed_once(venv, site):
    """As Debian installs cryptography."""
    write(site / "twice/__init__.py", "")
    write(site / "twice-1.2.dist-info/top_level.txt", "twice\n")
    write(site / "twice.egg-info/top_level.txt", "twice\n")
    [package] = envpack_json("inspect", venv)["packages"]
    assert (package["name"], package["version"], package["files"]) == ("twice", "1.2", 3)


@pytest.mark.core
def test_diff_reads_a_tree_from_the_disk(venv, tmp_path):
    envs.uv_install(venv, "six")
    write(venv / "where.txt", f"{venv}/bin")
    envpack("-p", venv, "-o", tmp_path / "a.tar.gz")
    envpack("unpack", tmp_path / "a.tar.gz", tmp_path / "out")
    tree = tmp_path / "out"
    run(tree / "bin/python", "-c", "import six")
    envpack("diff", tmp_path / "a.tar.gz", tree)
    envs.uv("pip", "uninstall", "--python", tree / "bin/python", "six")
    write(envs.site_of(tree) / "new-2.dist-info/RECORD", "")
    write(tree / "where.txt", "edited")
    report = envpack_json("diff", tmp_path / "a.tar.gz", tree, status=1)
    assert [(p["name"], p["change"]) for p in report["packages"]] == [
        ("new", "added"),
        ("six", "removed"),
    ]
    files = {os.path.basename(file["path"]): file["change"] for file in report["files"]}
    assert (files["where.txt"], files["six.py"]) == ("changed", "removed")
    envpack("diff", tmp_path / "a.tar.gz", tmp_path / "absent", status=2)


@pytest.mark.parametrize("suffix", ["tar.gz", "tar.bz2", "tar.xz", "tar.zst"])
@pytest.mark.parametrize(
    "tail", [b"<html>\n", bytes(1), gzip.compress(b"")], ids=["text", "zero", "gzip"]
)
@pytest.mark.core
def test_bytes_after_the_stream(suffix, tail, tiny, tmp_path):
    archive = tmp_path / f"a.{suffix}"
    envpack("-p", tiny, "-o", archive)
    write(archive, archive.read_bytes() + tail)
    message = envpack("verify", archive, status=1).stderr
    assert (
        "has bytes after" if suffix in ("tar.gz", "tar.bz2") else "cannot be read at byte"
    ) in message


@pytest.mark.parametrize("code", ["raise ImportError", "import os; os._exit(0)"])
def test_verify_run_fails_under_an_ignored_sigchld(code, venv, site, tmp_path):
    write(site / "broken.py", code)
    write(site / "broken-1.dist-info/RECORD", "broken.py,,")
    ignore = lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # noqa: E731
    envpack("-p", venv, "-o", tmp_path / "a.tar.gz", preexec_fn=ignore)
    result = envpack("verify", "--run", tmp_path / "a.tar.gz", preexec_fn=ignore, status=1)
    assert "broken does not import" in result.stderr


@pytest.mark.parametrize(
    ("entry_point", "status"),
    [("app:App.main", 0), ("app:mian", 1), ("app:App.mian", 1), ("app:VALUE", 1), ("tool", 1)],
)
def test_verify_run_checks_the_entry_point(entry_point, status, venv, site, tmp_path):
    write(site / "app.py", "VALUE = 1\nclass App:\n    def main(): raise SystemExit(9)\n")
    write(venv / "bin/tool", f"#!{venv}/bin/python\nfrom app import gone\ngone()\n", 0o755)
    envpack("-p", venv, "-o", tmp_path / "a.run", "--entry-point", entry_point)
    result = envpack("verify", "--run", tmp_path / "a.run", status=status)
    assert ("the entry point" in result.stderr) == bool(status)
