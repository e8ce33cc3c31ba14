"""Every kind of environment runs, as extracted, in a root that holds only glibc."""

import json
import os
import re

import pytest

from support import envs
from support.cache import CACHE, cached, call
from support.product import bare, bare_python, envpack, envpack_json, extract, ship, snapshot, write

CHECK = """
import ctypes, json, lzma, os, site, sqlite3, ssl, sys, sysconfig, threading, zlib, six
assert lzma.decompress(lzma.compress(b"x")) == b"x"
assert sqlite3.connect(":memory:").execute("select 6 * 7").fetchone() == (42,)
assert ctypes.CDLL(None).abs(-3) == 3
assert ssl.create_default_context().get_ca_certs()
assert not site.ENABLE_USER_SITE
if sys.version_info >= (3, 9):
    import datetime, zoneinfo
    assert zoneinfo.ZoneInfo("Asia/Tokyo").utcoffset(datetime.datetime(2020, 1, 1)).seconds == 32400
assert sysconfig.get_path("purelib") == os.path.dirname(six.__file__)
paths = [os.__file__, six.__file__, os.readlink("/proc/self/exe"), sys.prefix, *sys.path[1:]]
paths += sysconfig.get_config_vars("LIBDIR", "INCLUDEPY", "BINDIR")
paths = [path.replace(sys.prefix, "/job/env") for path in paths]  # it may be a view of that
assert os.path.samefile(os.__file__, paths[0])
print(json.dumps({"paths": paths, "version": list(sys.version_info[:2])}))
"""


def with_six(env):
    envs.uv_install(env, "six")
    return env


def on_pyenv(version, *options):
    def make(folder):
        python = envs.pyenv_python(version)
        if python is None:
            pytest.skip(f"pyenv has not built Python {version} on this machine")
        return envs.make_venv(folder, "six", python=python, options=options)

    return make


def on_conda(*options):
    python = lambda: envs.small_conda() / "bin/python"  # noqa: E731
    return lambda folder: with_six(envs.make_venv(folder, python=python(), options=options))


def by_virtualenv(folder):
    call(envs.TOOLS / "virtualenv", "--no-seed", "-p", envs.SYSTEM_PYTHON, folder)
    return with_six(folder)


def by_uv(folder):
    envs.uv("venv", "-p", envs.SYSTEM_PYTHON, folder)
    return with_six(folder)


def by_installer(name):
    def create(folder):
        program = envs.conda("installers", "conda", "mamba", "pixi") / "bin" / name
        home = {**os.environ, "HOME": str(CACHE / "home"), "CONDA_PKGS_DIRS": str(CACHE / "pkgs")}
        if name == "pixi":
            call(program, "init", "-c", "conda-forge", folder, env=home)
            call(program, "add", "python=3.12", "six", cwd=folder, env=home)
        else:
            specs = [*envs.CONDA_FORGE, "python=3.12", "six"]
            if name == "mamba":  # it would trust only its own store, not this machine's
                specs += ["--ssl-verify", "/etc/ssl/certs/ca-certificates.crt"]
            call(program, "create", "-qy", "-p", folder, *specs, env=home)

    inner = ".pixi/envs/default" if name == "pixi" else ""
    return lambda _: cached(f"by-{name}", 1, create) / inner


KINDS = {
    "venv": lambda folder: with_six(envs.make_venv(folder)),
    "venv-copies": lambda folder: with_six(envs.make_venv(folder, options=["--copies"])),
    "virtualenv": by_virtualenv,
    "uv": by_uv,
    "pyenv-3.7": on_pyenv("3.7"),
    "pyenv-3.10-copies": on_pyenv("3.10", "--copies"),
    "pyenv-3.13": on_pyenv("3.13"),
    "venv-on-conda": on_conda(),
    "venv-copies-on-conda": on_conda("--copies"),
    "venv-on-newest": lambda folder: with_six(
        envs.make_venv(folder, python=newest() / "bin/python")
    ),
    "micromamba": lambda _: envs.small_conda(),
    "conda": by_installer("conda"),
    "mamba": by_installer("mamba"),
    "pixi": by_installer("pixi"),
    "conda-newest": lambda _: newest(),
    "free-threaded": lambda _: envs.conda("free-threaded", "python-freethreading", "six"),
}


def newest():
    return envs.conda("newest", "python>=3.14", "six")


@pytest.mark.parametrize("kind", KINDS)
def test_runs_with_only_glibc(kind, tmp_path):
    env = KINDS[kind](tmp_path / "source")
    version = call(env / "bin/python", "-Bc", "import sys; print(list(sys.version_info[:2]))")
    before = snapshot(env)
    tree, _ = ship(env, tmp_path)
    assert snapshot(env) == before
    seen = json.loads(bare_python(tree, CHECK, shell=False))
    assert seen["version"] == json.loads(version)
    assert [path for path in seen["paths"] if not (path + "/").startswith("/job/env/")] == []
    bare(tree, "/job/env/bin/envpack-unpack", writable=True, shell=False)
    assert json.loads(bare_python(tree, CHECK, shell=False)) == seen


@pytest.mark.parametrize("make", [envs.science_venv, envs.reference_conda])
def test_scientific_stack(make, packed, tmp_path):
    archive = packed(make())
    tree = extract(archive, tmp_path / "out")
    code = """
import ctypes, lzma, sqlite3, ssl
import numpy, pandas, pyarrow, pyarrow.parquet, scipy.linalg, sklearn.linear_model
frame = pandas.DataFrame({"x": [1.0, 2.0, 3.0], "y": [3.0, 5.0, 7.0]})
pyarrow.parquet.write_table(pyarrow.Table.from_pandas(frame), "/tmp/t.parquet")
frame = pandas.read_parquet("/tmp/t.parquet")
model = sklearn.linear_model.LinearRegression().fit(frame[["x"]], frame.y)
print(round(model.coef_[0], 6), scipy.linalg.det(numpy.diag([2.0, 3.0])))
"""
    assert bare_python(tree, code, mounts=[("/sys", "/sys")]) == "2.0 6.0"

    optional = ("libX", "libxcb", "libbsd", "libmd")  # only Tk needs these
    binaries = [path for path in tree.rglob("*") if is_elf(path) and "glibc" not in path.parts]
    binaries = [path for path in binaries if not path.name.startswith(optional)]
    needs = re.findall(
        r"Name: GLIBC_([\d.]+) +Flags: none +Version", call("readelf", "-V", *binaries)
    )
    floor = max(needs, key=lambda version: [int(part) for part in version.split(".")])
    assert envpack_json("inspect", archive)["glibc"] == floor


def is_elf(path):
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def test_no_python_at_all(tmp_path):
    tree, messages = ship(envs.conda("no-python", "zstd"), tmp_path)
    assert "No Python" in messages
    assert "Zstandard" in bare(tree, "/job/env/bin/zstd", "--version").stdout


def test_standard_library_comes_without_tests_or_static_library(venv, tmp_path):
    tree, _ = ship(venv, tmp_path)
    assert (tree / "bin/python").is_file() and not (tree / "bin/python").is_symlink()
    assert os.readlink(tree / "bin/python3") == "python"
    for pattern in [
        "lib/*/test",
        "lib/**/*.a",
        "lib/*/EXTERNALLY-MANAGED",
        "lib/*/sitecustomize.py",
    ]:
        assert list(tree.glob(pattern)) == []


def test_system_site_packages(tmp_path):
    python = envs.small_conda() / "bin/python"
    env = envs.make_venv(tmp_path / "venv", python=python, options=["--system-site-packages"])
    write(envs.site_of(env) / "pip.py", "OWN = True")
    tree, _ = ship(env, tmp_path)
    code = "import os, pip, six; print(pip.OWN, os.path.realpath(six.__file__)[:9] == '/job/env/')"
    assert bare_python(tree, code) == "True True"


def test_base_behind_a_link(tmp_path):
    (tmp_path / "base").symlink_to(envs.small_conda())
    tree, _ = ship(
        with_six(envs.make_venv(tmp_path / "v", python=tmp_path / "base/bin/python")), tmp_path
    )
    assert json.loads(bare_python(tree, CHECK))["version"] == [3, 12]


@pytest.mark.parametrize("options", [[], ["--copies"]])
def test_base_interpreter_gone(options, conda, tmp_path):
    env = envs.make_venv(tmp_path / "venv", python=conda / "bin/python", options=options)
    conda.rename(tmp_path / "elsewhere")
    message = envpack("-p", env, "-o", tmp_path / "a.tar.gz", status=1).stderr
    assert f"{conda}/bin" in message and "is gone" in message and "hint: " in message


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pyvenv.cfg": "home = C:\\Python", "Scripts/python.exe": "MZ"}, "Windows environment"),
        ({"pyvenv.cfg": "home = /opt/homebrew/bin"}, "macOS environment"),
        ({"conda-meta/history": "", "bin/python": b"\xcf\xfa\xed\xfe"}, "macOS program"),
        ({"conda-meta/history": "", "bin/python": b"\x7fELF" + bytes(14) + b"\xf3\0"}, "riscv64"),
        ({"readme": ""}, "not a Python environment"),
    ],
)
def test_unsupported_environments(files, expected, tmp_path):
    for name, content in files.items():
        write(tmp_path / "env" / name, content, 0o755)
    assert expected in envpack("-p", tmp_path / "env", "--dry-run", status=1).stderr


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace("home", "Home").replace("false", "FALSE"),
        lambda text: text + "prompt = a=b\n",
        lambda text: "\ufeffinclude-system-site-packages = false\n" + text.splitlines()[0],
    ],
)
def test_pyvenv_cfg_as_people_save_it(spell, venv, tmp_path):
    envpack("-p", venv, "-o", tmp_path / "clean.tar")
    write(venv / "pyvenv.cfg", spell((venv / "pyvenv.cfg").read_text()))
    envpack("-p", venv, "-o", tmp_path / "saved.tar")
    assert (tmp_path / "clean.tar").read_bytes() == (tmp_path / "saved.tar").read_bytes()


@pytest.mark.parametrize("suffix", ["tar.gz", "zip"])
def test_lib64_base_behind_a_shim(suffix, conda, tmp_path):
    """PYTHONPLATLIBDIR stands in for the build setting of RPM distributions."""
    env = with_six(envs.make_venv(tmp_path / "venv", python=conda / "bin/python"))
    (conda / "lib64").mkdir()
    (conda / "lib/python3.12").rename(conda / "lib64/python3.12")
    shim = f"""#!/bin/bash
[ "$1" != -I ] || shift
LD_LIBRARY_PATH={conda}/lib PYTHONPLATLIBDIR=lib64 exec -a "$0" {conda}/bin/python3.12 "$@"
"""
    (env / "bin/python").unlink()
    (env / "bin/python").symlink_to(write(tmp_path / "shim", shim, 0o755))
    envpack("-p", env, "-o", tmp_path / f"a.{suffix}")
    envpack("unpack", tmp_path / f"a.{suffix}", tmp_path / "out")
    code = "import os, six, sqlite3, ssl, sys; print(os.path.relpath(os.__file__, sys.prefix))"
    seen = bare_python(tmp_path / "out", code, env={"PYTHONPLATLIBDIR": "lib64"})
    assert seen == "lib64/python3.12/os.py"
