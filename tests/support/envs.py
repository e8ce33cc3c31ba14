"""Real environments for tests and benchmarks."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from support.cache import CACHE, cached, call

SYSTEM_PYTHON = Path("/usr/bin/python3")
TOOLS = Path(sys.executable).parent
SCIENCE = ["numpy", "pandas", "pyarrow", "scipy", "scikit-learn"]
CONDA_FORGE = ["--override-channels", "-c", "conda-forge"]


def micromamba():
    """The one on PATH, or else conda-forge's, installed with the rattler library."""

    async def install(folder):
        import rattler

        virtual = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], ["micromamba"], virtual_packages=virtual)
        await rattler.install(records, folder, show_progress=False)

    if found := shutil.which("micromamba"):
        return found
    return cached("micromamba", 1, lambda folder: asyncio.run(install(folder))) / "bin/micromamba"


def make_conda(folder, *specs):
    root = ["--no-rc", "-r", CACHE / "mamba-root"]
    call(micromamba(), "create", *root, "-qy", "-p", folder, *CONDA_FORGE, *specs)
    return folder


def make_venv(folder, *requirements, python=SYSTEM_PYTHON, options=()):
    call(python, "-m", "venv", *([] if requirements else ["--without-pip"]), *options, folder)
    if requirements:
        pip_install(folder, *requirements)
    return folder


def pip_install(env, *arguments):
    call(env / "bin/python", "-m", "pip", "install", "-q", *arguments)


def uv(*arguments, **options):
    variables = {**os.environ, "UV_CACHE_DIR": str(CACHE / "uv"), "UV_PYTHON_DOWNLOADS": "never"}
    variables.pop("VIRTUAL_ENV", None)
    return call(TOOLS / "uv", *arguments, env=variables, **options)


def uv_install(env, *arguments):
    uv("pip", "install", "--python", env / "bin/python", *arguments)


def conda(name, *specs, pip=()):
    def make(folder):
        make_conda(folder, *specs, *(["pip"] if pip else []))
        if pip:
            pip_install(folder, *pip)

    return cached(name, (specs, pip), make)


def venv(name, *requirements):
    return cached(name, requirements, lambda folder: make_venv(folder, *requirements))


def reference_conda():
    return conda("reference", "python=3.11", *SCIENCE)


def small_conda():
    return conda("small-conda", "python=3.12", "pip", "six")


def science_venv():
    return venv("science", *SCIENCE)


def peers():
    return (
        conda(
            "peers", "python=3.11", "conda-pack=0.9", "zstandard", pip=("venv-pack==0.2.0", "pex")
        )
        / "bin"
    )


def old_glibc(version):
    """A folder that holds that release of glibc, to be mounted as /lib64."""
    specs = ["--no-deps", f"sysroot_linux-64={version}"]
    return conda(f"glibc-{version}", *specs) / "x86_64-conda-linux-gnu/sysroot/lib64"


def pyenv_python(version):
    """None where pyenv has not built that version."""
    root = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    return next(iter(sorted(root.glob(f"versions/{version}.*/bin/python"))), None)


def site_of(env):
    return next(p for p in sorted(env.glob("lib/python3.*/site-packages")) if p.resolve() == p)
