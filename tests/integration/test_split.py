"""A small application file, and a dependency file that each node extracts once."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import envs
from support.product import (
    bare,
    envpack,
    envpack_json,
    extract,
    run,
    signalled_at,
    variables,
    write,
)
from support.projects import record_editable, write_settings

VERSION = "import demo, six; print(demo.VERSION)"


@pytest.fixture
def module(venv, tmp_path):
    """The one module of an editable project in `venv`."""
    envs.uv_install(venv, "six", "pygments")
    record_editable(venv, "demo", tmp_path / "project", tmp_path / "project/src")
    return write(tmp_path / "project/src/demo/__init__.py", "VERSION = 0\n")


def split(env, output, *options):
    result = envpack_json(env, "-o", output, "--split", "-f", *options)
    return [Path(file["path"]) for file in result["outputs"]]


def on_executor(job, code, python="environment/bin/python", **options):
    return bare(job, f"/job/{python}", "-c", code, at="/job", **options)


def test_edits_change_only_the_application(venv, module, tmp_path):
    cache, names, extractions = {"ENVPACK_CACHE": tmp_path / "cache"}, set(), set()
    for version in range(1, 6):
        # The size and the time stay, so nothing but the content shows the edit.
        write(module, f"VERSION = {version}\n")
        os.utime(module, (1_700_000_000, 1_700_000_000))
        application, dependencies = split(venv, tmp_path / "out/app.tar.gz")
        names.add((dependencies.name, dependencies.stat().st_mtime_ns))
        assert application.stat().st_size < 1_000_000
        tree = extract(application, tmp_path / f"job-{version}/environment")
        code = VERSION + "; import json, os; print(os.stat(json.__file__).st_ino)"
        shown, inode = run(
            tree / "bin/python", "-c", code, env=cache, cwd=tmp_path / "out"
        ).stdout.split()
        assert shown == str(version)
        extractions.add(inode)
        run(venv / "bin/python", "-c", "import six, pygments.lexers")
        (envs.site_of(venv) / "six.py").touch()
    assert len(names) == len(extractions) == 1
    write(tree / "lib/envpack/demo/src/demo/__init__.py", "VERSION = 9\n")
    assert run(tree / "bin/python", "-c", VERSION, env=cache).stdout == "9\n"
    write(envs.site_of(venv) / "six.py", "")
    assert split(venv, application)[1] != dependencies


def test_runs_with_the_source_out_of_sight(venv, module, tmp_path):
    write(module.parent / "where.txt", f"{venv}/bin/python")
    job = tmp_path / "job"
    result = envpack_json(venv, "-o", job / "app.tar.gz", "--split", "-f")
    for file in result["outputs"]:
        data = Path(file["path"]).read_bytes()
        assert (file["size"], file["sha256"]) == (len(data), hashlib.sha256(data).hexdigest())
    program, _ = split(venv, job / "app.run")
    assert program.stat().st_size < 2_000_000 and len(list(job.iterdir())) == 3
    extract(job / "app.tar.gz", job / "environment")
    code = f"""{VERSION}
import os, subprocess, sys
assert open(demo.__path__[0] + "/where.txt").read() == sys.prefix + "/bin/python"
subprocess.run([sys.executable, "-c", {VERSION!r}], check=True)
subprocess.run(["pygmentize", "-V"], check=True, stdout=subprocess.PIPE)
"""
    for python in ("environment/bin/python", "app.run"):
        result = on_executor(job, code, python, glibc="2.17")
        assert (result.stdout, result.stderr) == ("0\n0\n", "")
    assert "Pygments" in bare(job, "/job/environment/bin/pygmentize", "-V", at="/job").stdout
    for folder, python in {"environment": "bin/python", "environment/bin": "./python"}.items():
        start = ["--chdir", f"/job/{folder}", python, "-c", VERSION]
        assert bare(job, *start, at="/job").stdout == "0\n"


def test_versions_of_a_top_level_module_share_no_bytecode(venv, site, tmp_path):
    envs.uv_install(venv, "six")
    for version in "12":
        write(site / "six.py", f"VERSION = {version}")
        os.utime(site / "six.py", (1_500_000_000, 1_500_000_000))
        program, _ = split(venv, tmp_path / "app.run", "--application", "six")
        code = "import six; print(six.VERSION)"
        assert (
            run(program, "-c", code, env={"ENVPACK_CACHE": tmp_path / "cache"}).stdout
            == version + "\n"
        )


def test_joined_tree_is_like_the_source(conda, tmp_path):
    write(tmp_path / "project/pyproject.toml", "")
    write(tmp_path / "project/data.txt", "")
    write(
        tmp_path / "project/setup.py",
        "from setuptools import setup; setup(name='a', data_files=[('ssl', ['data.txt'])])",
    )
    envs.uv_install(conda, tmp_path / "project")
    split(conda, tmp_path / "job/app.run")
    code = """import pathlib, pip, ssl, sys
prefix = pathlib.Path(sys.prefix)
assert pathlib.Path(pip.__file__).resolve() in prefix.rglob("__init__.py")
assert pathlib.Path(ssl.get_default_verify_paths().openssl_cafile).with_name("data.txt").exists()
"""
    assert on_executor(tmp_path / "job", code, "app.run").stderr == ""


def test_wheel_from_dist_is_application(venv, tmp_path):
    write(write_settings(tmp_path / "project", "flit") / "demo.py", "")
    envs.uv("build", "--wheel", "-p", envs.SYSTEM_PYTHON, cwd=tmp_path / "project")
    envs.uv_install(venv, *tmp_path.glob("project/dist/*.whl"))
    files = envpack_json(venv, "--split", "--dry-run")["files"]
    assert [f["output"] for f in files if f["path"].endswith("/demo.py")] == ["venv.tar.gz"]


def test_conda_with_a_named_application(tmp_path):
    application, _ = split(envs.small_conda(), tmp_path / "app.tar.gz", "--application", "six")
    tree = extract(application, tmp_path / "environment")
    assert (tree / "lib/python3.12/site-packages/six.py").exists()
    code = "import six, ssl; print(len(ssl.create_default_context().get_ca_certs()) > 0)"
    assert on_executor(tmp_path, code).stdout == "True\n"
    result = envpack(envs.small_conda(), "--dry-run", "--split", "--application", "sx", status=1)
    assert "sx: is not a package" in result.stderr


@pytest.mark.core
def test_commands_take_the_pair(venv, module, tmp_path):
    envpack(venv, "-o", tmp_path / "plain.tar.gz", "--compile")
    application, dependencies = split(venv, tmp_path / "out/app.tar.gz", "--compile")
    program, _ = split(venv, tmp_path / "out/app.run", "--compile")
    facts = envpack_json("inspect", application)
    assert {package["name"] for package in facts["packages"]} == {"demo", "six", "pygments"}
    envpack("diff", application, tmp_path / "plain.tar.gz")
    envpack("verify", "--run", program)
    envpack("unpack", application, tmp_path / "tree")
    envpack("verify", tmp_path / "tree")
    dependencies.unlink()
    assert on_executor(tmp_path, VERSION, "tree/bin/python").stdout == "0\n"


def test_missing_wrong_or_damaged_dependency_file(venv, module, tmp_path):
    program, dependencies = split(venv, tmp_path / "out/app.run")
    good = dependencies.read_bytes()
    other = split(venv, tmp_path / "other/app.run", "--exclude-package", "six")[1].read_bytes()
    flipped = good[:9000] + bytes([good[9000] ^ 1]) + good[9001:]
    cache = {"ENVPACK_CACHE": tmp_path / "cache"}
    for content in (None, flipped, other, good[:-1]):
        dependencies.unlink(missing_ok=True)
        if content:
            write(dependencies, content)
        assert dependencies.name in run(program, "-V", env=cache, status=1).stderr
        assert dependencies.name in envpack("verify", program, status=1).stderr
        split(venv, program)
        assert dependencies.read_bytes() == good
    assert run(program, "-c", VERSION, env=cache).stdout == "0\n"


def test_workers_start_together_after_a_kill(venv, module, tmp_path):
    program, _ = split(venv, tmp_path / "app.run")
    cache = {"ENVPACK_CACHE": tmp_path / "cache"}
    assert run(
        *signalled_at("openat", "KILL", 300), program, "-V", env=cache, status=None
    ).returncode
    command = [program, "-c", VERSION]
    workers = [
        subprocess.Popen(command, env=variables(**cache), stdout=subprocess.PIPE) for _ in range(8)
    ]
    assert [worker.communicate()[0] for worker in workers] == [b"0\n"] * 8
    assert len(list(tmp_path.glob("cache/*/env"))) == 3
    assert not list(tmp_path.glob("cache/*/.envpack-partial-*"))


@pytest.mark.parametrize("options", [[], ["--split"]])
def test_unpack_refreshes_its_own_folder(options, venv, module, tmp_path):
    archive, tree = tmp_path / "out/env.tar.gz", tmp_path / "project/environment"
    unpack = ["unpack", "--force", "--application-only", archive, tree]
    for version in (1, 22, 22):
        write(module, f"VERSION = {version}\n")
        envpack(venv, "-o", archive, "-f", *options)
        envpack(*unpack)
        result = run(tree / "bin/python", "-c", VERSION, env={"ENVPACK_CACHE": tmp_path / "cache"})
        assert result.stdout == f"{version}\n"
    write(tree / "notes.txt", "mine")
    assert "notes.txt" in envpack(*unpack, status=1).stderr
    shutil.rmtree(tree)
    assert "does not replace" in envpack(*unpack[:-1], venv, status=1).stderr
