"""Installing envpack, and calling it from Python."""

import json
import re
import shutil

import pytest

from support import envs
from support.cache import PROJECT, call
from support.product import bare, bare_python, extract, run, write
from support.release import built_release


def packs_itself(env, tmp_path):
    active = {"VIRTUAL_ENV": env, "PATH": env / "bin"}
    run(env / "bin/envpack", "-o", "env.tar.gz", env=active, cwd=tmp_path)
    assert run(env / "bin/python", "-m", "envpack", "--version").stdout.startswith("envpack 0.")
    tree = extract(tmp_path / "env.tar.gz", tmp_path / "out")
    assert bare_python(tree, "import envpack, ssl; print(envpack.__file__)").startswith("/job/env/")
    assert bare(tree, "/job/env/bin/envpack", "--version").stdout.startswith("envpack 0.")


@pytest.mark.slow
def test_wheel(tmp_path):
    wheel = built_release().wheel
    audit = " ".join(call(envs.TOOLS / "auditwheel", "show", wheel).split())
    assert "manylinux_2_17" in wheel.name and "requires no external shared libraries" in audit
    packs_itself(envs.make_venv(tmp_path / "venv", wheel), tmp_path)


@pytest.mark.slow
def test_git_url(tmp_path):
    packs_itself(envs.make_venv(tmp_path / "venv", f"git+file://{PROJECT}"), tmp_path)


@pytest.mark.slow
def test_tarball(tiny, tmp_path):
    [top] = extract(built_release().tarball, tmp_path / "out").iterdir()
    command = [
        "/job/env/bin/envpack",
        "-p",
        "/tiny",
        "-o",
        "/tmp/a.tar.gz",
        "--compress-level",
        "1",
    ]
    assert (
        "Packed" in bare(top, *command, mounts=[(tiny, "/tiny")], shell=False, glibc="none").stderr
    )


@pytest.fixture
def installed(venv, site):
    """The layout of an installed wheel, from cmake --install."""
    call("cmake", "--install", PROJECT / "build", "--prefix", venv)
    shutil.copytree(PROJECT / "src/python/envpack", site / "envpack")
    return venv


def test_cmake_install(installed, tmp_path):
    for name in [
        "man/man1/envpack.1",
        "bash-completion/completions/envpack",
        "zsh/site-functions/_envpack",
    ]:
        assert "compress" in (installed / "share" / name).read_text()
    packs_itself(installed, tmp_path)


def test_python_package(installed, tmp_path):
    write(installed / "a.txt", "")
    write(installed / "b.txt", "")
    code = """
import envpack, json, pathlib, zipfile
path = envpack.pack(format="zip", filters=[("exclude", "?.txt"), ("include", "a.*")], zip_64=False)
try:
    envpack.pack(output=pathlib.Path(path))
except envpack.EnvpackError as error:
    message = str(error)
names = [name for name in zipfile.ZipFile(path).namelist() if name in ("a.txt", "b.txt")]
print(json.dumps([path, names, message, envpack.inspect(path)["prefix"], envpack.inspect()["kind"]]))
"""
    result = run(installed / "bin/python", "-c", code, cwd=tmp_path)
    message = "venv.zip: already exists\nhint: add --force to replace it"
    assert json.loads(result.stdout) == ["venv.zip", ["a.txt"], message, str(installed), "venv"]


@pytest.mark.parametrize("format", ["parcel", "exe", "py-files"])
def test_python_package_writes_every_product(format, installed, tmp_path):
    code = f"import envpack; print(envpack.inspect(envpack.pack(format={format!r}))['kind'])"
    assert run(installed / "bin/python", "-c", code, cwd=tmp_path).stdout == "venv\n"


def test_lone_string_names_one_package(installed, tmp_path):
    envs.uv_install(installed, "six", "idna")
    code = """
import envpack
path = envpack.pack(format="tar", exclude_packages="six")
print(*(package["name"] for package in envpack.inspect(path)["packages"]))
"""
    assert run(installed / "bin/python", "-c", code, cwd=tmp_path).stdout == "idna\n"


def test_pack_takes_the_peers_keywords(installed):
    code = "import inspect, {0}; print(*inspect.signature({0}.pack).parameters)"
    ours = set(call(installed / "bin/python", "-c", code.format("envpack")).split())
    for peer in ("conda_pack", "venv_pack"):
        theirs = set(call(envs.peers() / "python", "-c", code.format(peer)).split())
        assert len(theirs) > 8 and theirs <= ours


def test_workflows_pass_actionlint(tmp_path):
    example = re.search(r"```yaml\n(name: .*?)```", (PROJECT / "docs/ci.md").read_text(), re.S)
    workflows = [write(tmp_path / "example.yml", example[1]), *PROJECT.glob(".github/workflows/*")]
    assert len(workflows) > 1
    call(envs.conda("actionlint", "actionlint") / "bin/actionlint", *workflows)
