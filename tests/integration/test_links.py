"""Links, and prefixes under other names."""

import os
import shutil
import socket

import pytest

from support import envs
from support.product import bare, bare_python, envpack, ship, write


def test_absolute_links_and_pth_lines_become_relative(venv, site, tmp_path):
    write(venv / "extra/mod.py", "")
    (venv / "bin/abs").symlink_to(venv / "extra/mod.py")
    (venv / "roundabout").symlink_to("../venv/extra")
    write(site / "extra.pth", f"# note\r\n{venv}/extra\r\n")
    tree, _ = ship(venv, tmp_path)
    assert os.readlink(tree / "bin/abs") == "../extra/mod.py"
    assert os.readlink(tree / "roundabout") == "extra"
    assert bare_python(tree, "import mod; print(mod.__file__)") == "/job/env/extra/mod.py"


@pytest.mark.core
def test_links_that_leave_are_copied(venv, tmp_path):
    envs.uv_install(venv, "--link-mode", "symlink", "six", "markupsafe")
    data = write(tmp_path / "data/inner/a.csv", "1,2").parents[1]
    (data / "again").symlink_to(data)
    (venv / "data").symlink_to(data)
    (venv / "through").symlink_to("data/inner/a.csv")
    tree, messages = ship(venv, tmp_path)
    assert "copied in the targets of" in messages
    code = "import six, markupsafe._speedups; print(*(open(p).read() for p in ['/job/env/through', '/job/env/data/again/inner/a.csv']))"
    assert bare_python(tree, code) == "1,2 1,2"
    envpack("verify", tmp_path / "env.tar.gz")


def test_link_to_a_folder_that_contains_the_environment(tiny, tmp_path):
    (tiny / "up").symlink_to(tmp_path)
    message = envpack("-p", tiny, "--dry-run", status=1).stderr
    assert f"{tiny}/up" in message and "contains the environment" in message
    envpack("-p", tiny, "--dry-run", "--exclude", "up")


@pytest.mark.core
def test_what_leads_nowhere_gets_one_warning(tiny, tmp_path, monkeypatch):
    (tiny / "dangling").symlink_to("/no/such/file")
    (tiny / "loop-a").symlink_to("loop-b")
    (tiny / "loop-b").symlink_to("loop-a")
    os.mkfifo(tiny / "fifo")
    monkeypatch.chdir(tiny)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    tree, messages = ship(tiny, tmp_path)
    [warning] = [line for line in messages.splitlines() if line.startswith("warning")]
    for name in ("dangling", "loop-a", "loop-b", "fifo", "socket"):
        assert name in warning and not os.path.lexists(tree / name)


@pytest.mark.parametrize("how", ["link", "moved", "cloned"])
def test_every_spelling_is_relocated(how, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    old = envs.make_venv(tmp_path / ("link" if how == "link" else "real") / "env", "pygments")
    env = tmp_path / ("real/env" if how == "link" else "new")
    if how != "link":
        shutil.copytree(old, env, symlinks=True)
    if how == "moved":
        shutil.rmtree(old)
    write(env / "paths.txt", f"{old}/a {env}/b {old}2/c")
    tree, _ = ship(env, tmp_path)
    assert "Pygments version" in bare(tree, "/job/env/bin/pygmentize", "-V").stdout
    bare(tree, "/job/env/bin/envpack-unpack", writable=True)
    assert (tree / "paths.txt").read_text() == f"/job/env/a /job/env/b {old}2/c"


@pytest.mark.parametrize("inside", [True, False])
def test_folders_that_get_the_bases_files_may_be_links(inside, venv, tmp_path):
    shutil.rmtree(venv / "include")
    for name in ("share", "include"):
        (venv / name).symlink_to(
            write((venv if inside else tmp_path) / f"real-{name}/own", "").parent
        )
    tree, _ = ship(venv, tmp_path)
    envpack("verify", tmp_path / "env.tar.gz")
    assert (tree / "share/own").exists() and list(tree.glob("include/*/Python.h"))
    assert (
        bare_python(tree, "import zoneinfo; print(zoneinfo.ZoneInfo('Asia/Tokyo'))") == "Asia/Tokyo"
    )
