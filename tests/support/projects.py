"""Projects and installs for tests to pack."""

import json

from support import envs
from support.cache import call
from support.product import write

BACKENDS = {
    "setuptools": ("setuptools", "setuptools.build_meta"),
    "hatchling": ("hatchling", "hatchling.build"),
    "flit": ("flit_core", "flit_core.buildapi"),
    "poetry": ("poetry-core", "poetry.core.masonry.api"),
    "pdm": ("pdm-backend", "pdm.backend"),
    "meson": ("meson-python", "mesonpy"),
    "scikit-build": ("scikit-build-core", "scikit_build_core.build"),
}
EXTENSION = """#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "NAME"};
PyMODINIT_FUNC PyInit_NAME(void) { return PyModule_Create(&module); }
"""


def write_settings(folder, backend, name="demo", more=""):
    requirement, module = BACKENDS[backend]
    write(
        folder / "pyproject.toml",
        f'[build-system]\nrequires = ["{requirement}"]\nbuild-backend = "{module}"\n'
        f'[project]\nname = "{name}"\nversion = "1.5"\ndescription = "Cleans data"\n{more}',
    )
    return folder


def write_files(folder, files):
    for name, text in files.items():
        write(folder / name, text)
    return folder


def record_editable(env, name, project, folder):
    """What an installer records for a path install, for tests that need hundreds of them."""
    site = envs.site_of(env)
    origin = {"url": f"file://{project}", "dir_info": {"editable": True}}
    write(site / f"{name}-1.dist-info/direct_url.json", json.dumps(origin))
    write(site / f"{name}-1.dist-info/RECORD", f"_{name}.pth,,\n")
    write(site / f"_{name}.pth", f"{folder}\n")


def git(folder, *arguments):
    return call("git", "-c", "user.name=t", "-c", "user.email=t@t", *arguments, cwd=folder)
