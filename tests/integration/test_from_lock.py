"""Packing straight from lock files that the real tools have made."""

import gzip
import os
import shutil
import time

import pytest

from support import envs
from support.cache import CACHE, call
from support.product import (
    arm,
    bare_python,
    envpack,
    envpack_json,
    extract,
    run,
    secrets_in,
    snapshot,
    write,
)
from support.projects import EXTENSION, git, write_settings

slow = pytest.mark.slow
DEMO = """dependencies = ["six==1.16.0"]
requires-python = ">=3.11"
[project.optional-dependencies]
web = ["idna==3.7"]
[project.scripts]
demo = "demo:main"
[dependency-groups]
dev = ["iniconfig==2.0.0"]
"""
ENVIRONMENT = (
    "channels: [conda-forge, nodefaults]\ndependencies:\n  - python=3.12\n  - six=1.16.0\n"
)
# conda writes another kind of shebang for a path past 127 bytes, so both lie on one side of that.
CACHES = ["c" * 90, "c" * 99]


def tools(cache):
    """Variables for envpack, with a cache of its own and the tests' downloads."""
    path = [envs.TOOLS, os.path.dirname(envs.micromamba()), "/usr/bin", "/bin"]
    return {
        "PATH": ":".join(map(str, path)),
        "ENVPACK_CACHE": cache,
        "UV_CACHE_DIR": CACHE / "uv",
        "UV_PYTHON_DOWNLOADS": "never",
        "MAMBA_ROOT_PREFIX": CACHE / "mamba-root",
    }


@pytest.fixture
def given(tmp_path):
    return tools(tmp_path / CACHES[0])


@pytest.fixture
def project(tmp_path):
    folder = write_settings(tmp_path / "demo", "setuptools", more=DEMO)
    write(folder / "src/demo/__init__.py", "def main(): print('first')\n")
    return folder


def lock_with_uv(project, _=None):
    envs.uv("lock", "-p", envs.SYSTEM_PYTHON, cwd=project)


def exported(name):
    def make(project, _):
        lock_with_uv(project)
        envs.uv("export", "--no-dev", "-o", name, cwd=project)
        (project / "uv.lock").unlink()

    return make


def lock_with_poetry(project, _):
    write(write_settings(project / "library", "flit", name="library") / "library.py", "")
    more = DEMO + '[tool.poetry.dependencies]\nlibrary = {path = "library", develop = true}\n'
    write_settings(project, "poetry", more=more.replace('.0"]\nreq', '.0", "library"]\nreq'))
    envs.uv("tool", "run", "-p", envs.SYSTEM_PYTHON, "poetry", "lock", cwd=project)


def write_environment(project, _):
    write(project / "environment.yml", ENVIRONMENT)


def write_environment_with_pip(project, _):
    write(project / "environment.yml", ENVIRONMENT.replace("six=", "pip\n  - pip:\n    - six=="))


def export_explicit(project, _):
    env = envs.conda("six-1.16", "python=3.12", "six=1.16.0")
    listing = call(envs.micromamba(), "env", "export", "-p", env, "--explicit", "--md5")
    return write(project / "linux-64.lock", listing)


def lock_with_conda_lock(project, _):
    write_environment(project, _)
    write(project / "mapping.json", "{}")
    program = envs.conda("conda-lock", "conda-lock") / "bin/conda-lock"
    options = [
        "--conda",
        envs.micromamba(),
        "--pypi_to_conda_lookup_file",
        f"file://{project}/mapping.json",
    ]
    call(program, "lock", "-f", "environment.yml", "-p", "linux-64", *options, cwd=project)


PIXI_SCRIPT = """export STAGE="$PIXI_ENVIRONMENT_NAME" PYTHONPATH="$PIXI_PROJECT_ROOT/tools"
export PLACE="$PIXI_PROJECT_ROOT"
[ ! -f pixi.toml ] || . "$(dirname "${BASH_SOURCE[0]}")/more.sh"
. ./.env
"""


def lock_with_pixi(project, given):
    folder = envs.conda("installers", "conda", "mamba", "pixi") / "bin"
    given["PATH"] += f":{folder}"
    write(project / "mapping.json", "{}")
    write(project / "scripts/set up.sh", PIXI_SCRIPT)
    write(project / "scripts/more.sh", "export SPEED=high\n")
    write(project / "tools/helper.py", "")
    write(project / ".env", "export HOST=LEAK_host\n")
    write(
        project / "pixi.toml",
        '[workspace]\nchannels = ["conda-forge"]\nplatforms = ["linux-64"]\n'
        'conda-pypi-map = { conda-forge = "mapping.json" }\n'
        '[dependencies]\npython = "3.12.*"\n[pypi-dependencies]\nsix = "==1.16.0"\n'
        'demo = { path = ".", editable = true }\n'
        '[activation]\nscripts = ["scripts/set up.sh"]\nenv = { MODE = "quick" }\n',
    )
    call(folder / "pixi", "lock", cwd=project)


def versions_in(archive, source="pip"):
    packages = envpack_json("inspect", archive)["packages"]
    return {
        p["name"]: p["version"] for p in packages if p["source"] == source or p["name"] == "six"
    }


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lock_with_uv, id="uv"),
        pytest.param(exported("pylock.toml"), id="pylock"),
        pytest.param(exported("requirements.txt"), id="requirements"),
        pytest.param(export_explicit, id="explicit"),
        pytest.param(lock_with_poetry, id="poetry", marks=slow),
        pytest.param(write_environment, id="environment", marks=slow),
        pytest.param(write_environment_with_pip, id="environment-pip", marks=slow),
        pytest.param(lock_with_conda_lock, id="conda-lock", marks=slow),
        pytest.param(lock_with_pixi, id="pixi", marks=slow),
    ],
)
def test_each_kind_of_lock(make, project, given, tmp_path):
    lock = (make(project, given) or project).relative_to(project)
    before = snapshot(project)
    envpack("--from", project / lock, "-o", tmp_path / "a.tar.gz", env=given)
    assert snapshot(project) == before
    more = {"library": "1.5"} if make is lock_with_poetry else {}
    assert versions_in(tmp_path / "a.tar.gz") == {"demo": "1.5", "six": "1.16.0", **more}

    # Another checkout with a cache of its own gives the same bytes, and so does a cached build.
    other = shutil.copytree(project, tmp_path / "elsewhere/checkout")
    for cache in CACHES:
        variables = {**given, "ENVPACK_CACHE": tmp_path / cache}
        envpack("--from", other / lock, "-o", tmp_path / f"{cache}.tar.gz", env=variables)
        envpack("diff", tmp_path / "a.tar.gz", tmp_path / f"{cache}.tar.gz")
        assert (tmp_path / f"{cache}.tar.gz").read_bytes() == (tmp_path / "a.tar.gz").read_bytes()

    assert os.fsencode(tmp_path) not in gzip.decompress((tmp_path / "a.tar.gz").read_bytes())

    write(other / "src/demo/__init__.py", "def main(): print('other')\n")
    envpack("--from", other / lock, "-o", tmp_path / "b.tar.gz", env=given)
    code = (
        "import os, six, subprocess; assert os.path.exists(six.__cached__); subprocess.run('demo')"
    )
    assert bare_python(extract(tmp_path / "b.tar.gz", tmp_path / "out"), code) == "other"


@slow
@pytest.mark.parametrize("options", [["--from", "."], []])
def test_activation_of_a_pixi_project(options, project, given, tmp_path):
    lock_with_pixi(project, given)
    if not options:
        call(
            envs.conda("installers", "conda", "mamba", "pixi") / "bin/pixi", "install", cwd=project
        )
    result = envpack(*options, "-o", tmp_path / "a.tar.gz", env=given, cwd=project)
    assert "HOST" in result.stderr and not secrets_in(tmp_path / "a.tar.gz")
    code = "import helper, os; print(*map(os.getenv, ['MODE', 'SPEED', 'STAGE', 'PLACE']))"
    tree = extract(tmp_path / "a.tar.gz", tmp_path / "out")
    # The project's folder travels only as an editable install.
    *values, place = bare_python(tree, code).split()
    assert values == ["quick", "high", "default"]
    assert place.endswith("None" if options else "/lib/envpack/demo")


def test_groups_extras_and_split(project, given, tmp_path):
    write(tmp_path / "library/library.py", "")
    write_settings(tmp_path / "library", "setuptools", name="library")
    envs.uv("add", "--no-sync", "-p", envs.SYSTEM_PYTHON, "../library", cwd=project)
    shutil.rmtree(tmp_path / "library/library.egg-info", ignore_errors=True)
    options = ["--from", ".", "--group", "dev", "--extra", "web", "--split", "-f"]
    written = []
    for text in ("A = 1", "A = 2"):
        write(tmp_path / "library/library.py", text)
        result = envpack_json(*options, cwd=project, env=given)
        written.append(result["outputs"][1]["written"])
        tree = extract(project / "demo.tar.gz", tmp_path / text)
        assert (envs.site_of(tree) / "library.py").read_text() == text
    assert written == [True, False]
    assert set(versions_in(project / "demo.tar.gz")) == {
        "demo",
        "library",
        "six",
        "idna",
        "iniconfig",
    }
    assert sorted(os.listdir(tmp_path / "library")) == ["library.py", "pyproject.toml"]


def test_workspace_member_with_a_version_from_git(given, tmp_path):
    top = tmp_path / "repository"
    write(top / "pyproject.toml", '[tool.uv.workspace]\nmembers = ["members/*"]\n')
    write(top / ".github/notes", "")
    write(write_settings(top / "members/other", "flit", name="other") / "other.py", "")
    write(top / "members/job/fast.c", EXTENSION.replace("NAME", "fast"))
    write(
        top / "members/job/pyproject.toml",
        '[build-system]\nrequires = ["setuptools", "setuptools-scm"]\n'
        '[project]\nname = "job"\ndynamic = ["version"]\n[tool.setuptools_scm]\nroot = "../.."\n'
        '[tool.setuptools]\next-modules = [{name = "fast", sources = ["fast.c"]}]\n',
    )
    git(top, "init")
    lock_with_uv(top)
    git(top, "add", ".")
    git(top, "commit", "-m", "First")
    git(top, "tag", "v1.0")
    git(tmp_path, "clone", top, "clone")
    for name in ("repository", "clone"):
        options = ["--no-compile", "-o", tmp_path / f"{name}.tar.gz"]
        envpack("--from", tmp_path / name / "members/job", *options, env=given)
    assert versions_in(tmp_path / "clone.tar.gz") == {"job": "1.0"}
    envpack("diff", tmp_path / "repository.tar.gz", tmp_path / "clone.tar.gz")
    write(top / ".github/notes", "changed")
    envpack("--from", top / "members/job", "-f", *options, env=given)
    assert versions_in(tmp_path / "clone.tar.gz")["job"].startswith("1.1.dev0")


def test_wheel_file_is_never_stale_and_leaves_no_path(given, tmp_path):
    lock = write(tmp_path / "job/requirements.txt", "./wheels/demo-1.5-py2.py3-none-any.whl\n")
    names = []
    for text in ("A = 1", "A = 2", "A = 2"):
        write(write_settings(tmp_path / "demo", "hatchling") / "demo.py", text)
        envs.uv("build", "--wheel", "-o", lock.parent / "wheels", cwd=tmp_path / "demo")
        options = ["--from", lock, "--no-compile", "--split", "-fo", tmp_path / "a.tar.gz"]
        names.append(envpack_json(*options, env=given)["dependency_file"])
    assert names[0] != names[1] == names[2]


def test_pyspark_stays_out_for_spark(given, tmp_path):
    write_settings(tmp_path / "fake", "flit", name="pyspark")
    write(tmp_path / "fake/pyspark.py", "")
    lock = write(tmp_path / "requirements.txt", "./fake\n")
    for options, expected in ([], True), (["--for", "yarn"], False), (["--for", "dask"], True):
        plan = envpack_json("--from", lock, "--dry-run", "--no-compile", *options, env=given)
        assert any(file["path"].endswith("/pyspark.py") for file in plan["files"]) == expected


def save_later(path, text):
    """Writes in place, with the time that an edit a minute from now would have."""
    path.write_text(text)
    os.utime(path, (time.time() + 60,) * 2)


def test_an_edit_in_another_environment_is_not_packed(given, tmp_path):
    given |= {"UV_CACHE_DIR": tmp_path / "uv", "UV_LINK_MODE": "hardlink"}
    pins = write(tmp_path / "job/requirements.txt", "six==1.16.0\n")
    command = ["--from", pins, "--python", envs.SYSTEM_PYTHON, "-fo", tmp_path / "a.tar.gz"]
    envpack(*command, env=given)
    mine = envs.make_venv(tmp_path / "mine")
    run("uv", "pip", "install", "-p", mine, "-r", pins, env=given)
    module = envs.site_of(mine) / "six.py"
    published = module.read_text()

    save_later(module, published)
    envpack(*command, env=given)
    save_later(module, "")  # RECORD has this hash, for another file
    envpack(*command, env=given, status=1)
    save_later(module, published + "TOKEN = 'LEAK_debugging'\n")
    for cache in CACHES:  # a cached build, and a new one
        result = envpack(*command, env=given | {"ENVPACK_CACHE": tmp_path / cache}, status=1)
        assert "installer's cache: lib/python3.11/site-packages/six.py\n" in result.stderr
    assert not secrets_in(tmp_path / "a.tar.gz")
    envpack(*command, "--include", "lib/*", env=given)
    assert secrets_in(tmp_path / "a.tar.gz")

    assert '"uv cache clean" and then "envpack cache clear"' in result.stderr
    run("uv", "cache", "clean", env=given)
    envpack("cache", "clear", env=given)
    envpack(*command, env=given)
    assert not secrets_in(tmp_path / "a.tar.gz")


def test_an_edit_to_a_conda_package_is_not_packed(project, given, tmp_path):
    command = ["--from", export_explicit(project, given), "--no-compile", "--dry-run"]
    envpack(*command, env=given)
    [module] = given["ENVPACK_CACHE"].glob("*/env/lib/python3.12/site-packages/six.py")
    published = module.read_text()
    module.unlink()  # other tests share the file
    save_later(module, published)
    envpack(*command, env=given)
    for text in ("", published + "# edited\n"):
        save_later(module, text)
        assert '/six.py\nhint: run "micromamba' in envpack(*command, env=given, status=1).stderr


@pytest.mark.parametrize("lock", ["uv.lock", "requirements.txt"])
def test_of_packages_that_share_a_file_the_last_by_name_wins(lock, given, tmp_path):
    # The first has far more to install before the shared file, so by chance it would win.
    for name, count in {"first": 3000, "last": 1}.items():
        folder = write_settings(tmp_path / name, "hatchling", name=name)
        for number in range(count):
            write(folder / f"{name}/module_{number}.py", "")
        write(folder / "shared/__init__.py", name)
        with (folder / "pyproject.toml").open("a") as settings:
            settings.write(f'\n[tool.hatch.build.targets.wheel]\npackages = ["{name}", "shared"]\n')
        envs.uv("build", "--wheel", "-o", tmp_path / "job/wheels", cwd=folder)
    job = tmp_path / "job"
    wheels = [f"./wheels/{wheel.name}" for wheel in job.glob("wheels/*.whl")]
    write(job / "requirements.txt", "\n".join(wheels))
    write(job / "pyproject.toml", '[project]\nname = "job"\nversion = "1"\n')
    envs.uv("add", "--no-sync", "-p", envs.SYSTEM_PYTHON, *wheels, cwd=job)
    options = ["--python", envs.SYSTEM_PYTHON, "--no-compile", "-fo", tmp_path / "a.tar.gz"]
    for attempt in ("new", "cached"):
        envpack("--from", job / lock, *options, env=given)
        site = envs.site_of(extract(tmp_path / "a.tar.gz", tmp_path / attempt))
        assert (site / "shared/__init__.py").read_text() == "last"
        assert (site / "first/module_0.py").exists()


def test_errors_say_what_to_do(project, given, tmp_path):
    def failure(*options, **more):
        result = envpack(
            *options, "-o", tmp_path / "a.tar.gz", cwd=project, env=given | more, status=1
        )
        assert not (tmp_path / "a.tar.gz").exists()
        return result.stderr

    assert "has none of uv.lock" in failure("--from", ".")
    lock_with_uv(project)
    assert "envpack --from . builds one from uv.lock" in failure()
    assert "pip install 'envpack[uv]'" in failure("--from", ".", PATH="/nowhere")
    write_settings(project, "setuptools", more=DEMO.replace("1.16.0", "1.17.0"))
    assert "the lock is stale" in failure("--from", ".")
    write(project / "requirements.txt", "six==1.16.0 --hash=sha256:" + "0" * 64)
    assert "uv.lock, requirements.txt" in failure("--from", ".")
    assert "Hash mismatch" in failure("--from", "requirements.txt")
    write(project / "requirements.txt", "duckdb==1.5.0\n--only-binary duckdb\n")
    assert "no wheel for the target" in failure("--from", "requirements.txt", "--target", "rhel7")
    envs.uv("add", "--no-sync", "-p", envs.SYSTEM_PYTHON, "duckdb==1.5.0", cwd=project)
    envs.uv("export", "-p", envs.SYSTEM_PYTHON, "-o", "pylock.toml", cwd=project)
    for lock in ("uv.lock", "pylock.toml"):
        assert "no wheel for the target" in failure("--from", lock, "--target", "rhel7")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_requirements_as_windows_saves_them(encoding, given, tmp_path):
    lock = write(tmp_path / "requirements.txt", "six==1.16.0\r\n".encode(encoding))
    envpack("--from", lock, "-o", tmp_path / "a.tar.gz", "--no-compile", env=given)
    assert versions_in(tmp_path / "a.tar.gz") == {"six": "1.16.0"}


def check_on_arm(job, module):
    code = f"import platform, ssl, {module}; assert ssl.create_default_context().get_ca_certs()"
    code += "; print(platform.machine())"
    tree = extract(job / "env.tar.gz", job / "tree")
    script = """set -e
tree/bin/python -c "$0"; tree/bin/demo; ./env.run -c "$0"
busybox cp -a tree /tmp/copy; /tmp/copy/bin/envpack-unpack; /tmp/copy/bin/python -c "$0"
"""
    assert arm(job, "/bin/sh", "-c", script, code).split() == ["aarch64", "first", *["aarch64"] * 2]
    machines = {
        path.read_bytes()[18] for path in tree.rglob("*.so*") if path.read_bytes()[:4] == b"\x7fELF"
    }
    assert machines == {183}


@pytest.mark.parametrize("module", ["markupsafe", pytest.param("pandas", marks=slow)])
def test_uv_project_for_aarch64(module, project, given, tmp_path):
    envs.uv("add", "--no-sync", "-p", envs.SYSTEM_PYTHON, module, cwd=project)
    for name in ("env.tar.gz", "env.run"):
        options = ["--from", project, "--arch", "aarch64", "-fo", tmp_path / "job" / name]
        assert envpack_json(*options, env=given)["warnings"] == []
    assert os.fsencode(tmp_path) not in gzip.decompress((tmp_path / "job/env.tar.gz").read_bytes())
    check_on_arm(tmp_path / "job", module)


@slow
def test_conda_for_aarch64(project, given, tmp_path):
    write(
        project / "environment.yml",
        ENVIRONMENT.replace("3.12", "3.13").replace("six=1.16.0", "pandas"),
    )
    for name in ("env.tar.gz", "env.run"):
        envpack("--from", project, "--arch", "aarch64", "-fo", tmp_path / "job" / name, env=given)
    check_on_arm(tmp_path / "job", "pandas")


def test_existing_aarch64_environment(tmp_path):
    env = envs.conda("aarch64", "--platform", "linux-aarch64", "python=3.12", "pygments")
    assert envpack_json(env, "-fo", tmp_path / "job/env.tar.gz")["machine"] == "aarch64"
    extract(tmp_path / "job/env.tar.gz", tmp_path / "job/tree")
    assert "Pygments" in arm(tmp_path / "job", "tree/bin/pygmentize", "-V")
    assert "is for aarch64" in envpack(env, "--arch", "x86_64", "--dry-run", status=1).stderr


def test_modules_for_the_wrong_cpu_are_one_error(venv):
    envs.uv_install(venv, "--python-platform", "aarch64-manylinux_2_28", "markupsafe", "pyyaml")
    [error, _] = envpack(venv, "--dry-run", status=1).stderr.lower().splitlines()
    assert error.endswith("extension modules for aarch64 in markupsafe, pyyaml")
