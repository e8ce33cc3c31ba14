"""The relocated view, through which conda's libraries find their data in a read-only tree."""

import os
import shutil
import subprocess
import time

import pytest

from support import envs
from support.product import (
    bare,
    bare_command,
    bare_python,
    extract,
    run,
    ship,
    signalled_at,
    snapshot,
    write,
)

# libmagic has the path of its database compiled in.
IDENTIFY = "import magic, sys; print(magic.from_buffer(b'%PDF-1.4', mime=True), sys.prefix)"


def with_magic():
    return envs.conda("magic", "python=3.12", "pip", "python-magic", "setproctitle")


@pytest.fixture(scope="module")
def archive(packed):
    return packed(with_magic())


@pytest.fixture(scope="module")
def tree(archive, tmp_path_factory):
    return extract(archive, tmp_path_factory.mktemp("view") / "tree")


def with_cache(tree, cache, **options):
    """The start of a command in a bare root whose /tmp is `cache`."""
    cache.mkdir(exist_ok=True)
    return [*bare_command(tree, **options), "--bind", cache, "/tmp"]


def test_library_finds_its_data_and_the_tree_is_untouched(tree):
    before = snapshot(tree)
    printed = bare_python(tree, IDENTIFY, writable=True, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert printed.startswith("application/pdf /tmp/envpack-4242/")
    assert snapshot(tree) == before


def test_view_prefers_the_jobs_scratch_folder(tree):
    printed = bare_python(tree, IDENTIFY, env={"LOCAL_DIRS": "/missing,/dev/shm"})
    assert printed.startswith("application/pdf /dev/shm/envpack-4242/")


def test_workers_that_start_together_share_one_view(tree, tmp_path):
    command = [*with_cache(tree, tmp_path), "/job/env/bin/python", "-c", IDENTIFY]
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(8)]
    [printed] = {worker.communicate()[0] for worker in workers}
    assert printed.startswith("application/pdf ")
    assert len(list(tmp_path.glob("envpack-4242/*"))) == 1


@pytest.mark.parametrize(("calls", "count"), [("symlink,symlinkat", 20), ("/^rename", 1)])
def test_start_after_a_killed_one(calls, count, tree, tmp_path):
    command = [*with_cache(tree, tmp_path), "/job/env/bin/python", "-c", IDENTIFY]
    assert run(*signalled_at(calls, "KILL", count), *command, status=None).stdout == ""
    [entry] = tmp_path.glob("envpack-4242/*")
    assert run(*command).stdout.startswith("application/pdf ")
    assert sorted(os.listdir(entry)) == ["env", "lock", "users"]


def test_unused_views_are_pruned(tree, tmp_path):
    def start(at):
        run(*with_cache(tree, tmp_path, at=at), f"{at}/bin/python", "-c", "")
        return set(tmp_path.glob("envpack-4242/*"))

    [old] = start("/a")
    [recent] = start("/b") - {old}
    os.utime(old / "lock", (0, time.time() - 8 * 86400))
    left = start("/c")
    assert len(left) == 2 and recent in left and old not in left
    assert (tree / "lib/python3.12/os.py").is_file()


def test_view_that_a_cleaner_emptied_is_made_again(tree, tmp_path):
    command = [*with_cache(tree, tmp_path), "/job/env/bin/python", "-c", IDENTIFY]
    first = run(*command).stdout
    run("find", tmp_path, "-type", "f", "-delete")
    assert run(*command).stdout == first


def test_process_title(tree):
    code = (
        "import setproctitle as s; s.setproctitle('mine'); print(open('/proc/self/cmdline').read())"
    )
    for glibc in ("host", "2.17"):
        printed = bare(
            tree, "/bin/env", "-i", "A=b", "/job/env/bin/python", "-c", code, glibc=glibc
        )
        assert printed.stdout.startswith("mine")


def test_scripts_and_templates(conda, tmp_path):
    write(conda / "share/tool/where", f"{conda}\n")
    write(conda / "share/tool/templates/info/rules", "plain\n")
    script = f"""#!/bin/sh
cat {conda}/share/tool/templates/info/rules; echo "$1"
for path in templates templates/info templates/info/rules; do [ ! -L {conda}/share/tool/$path ] || echo link; done
"""
    write(conda / "bin/it's", script, 0o755)
    once, _ = ship(conda, tmp_path / "first")
    assert bare(once, "/job/env/bin/it's", "a b", env={"PATH": "/bin"}).stdout == "plain\na b\n"
    run(once / "bin/envpack-unpack")
    twice, _ = ship(once, tmp_path / "second")
    assert (twice / "bin/it's").read_text().count("--run") == 1
    assert bare(twice, "/job/env/bin/it's", "", env={"PATH": "/bin"}).stdout == "plain\n\n"


def test_python_starts_with_nowhere_to_write(tree):
    command = [*bare_command(tree), "--remount-ro", "/tmp", "--remount-ro", "/"]
    result = run(*command, "/job/env/bin/python", "-c", "import ssl, sys; print(sys.prefix)")
    assert result.stdout == "/job/env\n"
    assert len(result.stderr.splitlines()) == 1 and "data files" in result.stderr


def test_relocated_tree_needs_no_view(archive, tmp_path):
    tree = extract(archive, tmp_path / "tree")
    refused = bare(tree, "/job/env/bin/python", "-m", "pip", "install", "./nothing", status=1)
    assert "bin/envpack-unpack" in refused.stderr
    bare(tree, "/job/env/bin/envpack-unpack", writable=True)
    assert bare_python(tree, IDENTIFY) == "application/pdf /job/env"
    shutil.rmtree(tree)


def test_data_of_a_conda_base_whose_packages_a_venv_uses(tmp_path):
    env = envs.make_venv(
        tmp_path / "venv", python=with_magic() / "bin/python", options=["--system-site-packages"]
    )
    tree, _ = ship(env, tmp_path)
    code = "import magic; print(magic.from_buffer(b'%PDF-1.4', mime=True))"
    assert bare_python(tree, code) == "application/pdf"
