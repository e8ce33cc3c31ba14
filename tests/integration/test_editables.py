"""Real editable installs."""

import shutil

import pytest

from support import envs
from support.cache import call
from support.product import ENVPACK, bare_python, envpack, extract, listing, ship, write
from support.projects import EXTENSION, git, record_editable, write_files, write_settings

USE = """
import demo, importlib.metadata, importlib.resources
data = importlib.resources.files(demo).joinpath("data/table.csv").read_text()
print(demo.VALUE, data, importlib.metadata.version("demo"), demo.__file__.startswith("/job/env/"))
"""


def make_project(folder, backend, layout, more=""):
    write_settings(folder, backend, more=more)
    write(folder / layout / "demo/__init__.py", "VALUE = 42")
    write(folder / layout / "demo/data/table.csv", "a,b")
    for private in (".git/config", ".env", f"{layout}/demo/.token", "notes.txt"):
        write(folder / private, "PRIVATE-TEXT")
    return folder


def check(env, tmp_path):
    tree, messages = ship(env, tmp_path)
    assert "editable package demo" in messages
    assert bare_python(tree, USE) == "42 a,b 1.5 True"
    assert [p for p in tree.rglob("*") if p.is_file() and b"PRIVATE-TEXT" in p.read_bytes()] == []
    assert list(tree.glob("*/**/pyvenv.cfg")) == []
    ignored = listing(env, "--ignore-editable-packages")
    assert [
        path for path in ignored if "demo" in path.split("site-packages/")[-1].split("/")[0]
    ] == []


@pytest.mark.parametrize(
    ("backend", "layout", "more"),
    [
        ("setuptools", "src", ""),
        ("setuptools", ".", '[tool.setuptools]\npackages = ["demo"]'),
        ("hatchling", "src", ""),
        ("hatchling", ".", ""),
        ("hatchling", ".", "[tool.hatch.build]\ndev-mode-exact = true"),
        ("flit", ".", ""),
        ("poetry", "src", ""),
        ("pdm", "src", ""),
    ],
)
def test_editable_install(backend, layout, more, venv, tmp_path):
    project = make_project(tmp_path / "project", backend, layout, more)
    write(project / "other_env/pyvenv.cfg", "PRIVATE-TEXT")
    write(project / "other_env/lib/module.py", "PRIVATE-TEXT")
    envs.uv_install(venv, "-e", project, *(["editables"] if "exact" in more else []))
    check(venv, tmp_path)


def test_uv_sync_with_the_environment_inside_the_project(tmp_path):
    project = make_project(tmp_path / "project", "hatchling", ".")
    envs.uv("sync", "-p", envs.SYSTEM_PYTHON, cwd=project)
    check(project / ".venv", tmp_path)


def test_egg_link(venv, tmp_path):
    project = make_project(tmp_path / "project", "setuptools", ".")
    (project / "pyproject.toml").unlink()
    setup = "import setuptools; setuptools.setup(name='demo', version='1.5', packages=['demo'])"
    write(project / "setup.py", setup)
    envs.uv_install(venv, "setuptools<70")
    call(venv / "bin/python", "setup.py", "develop", cwd=project)
    assert list(venv.glob("lib/*/site-packages/demo.egg-link"))
    check(venv, tmp_path)


def test_project_that_is_gone(venv, tmp_path):
    envs.uv_install(venv, "-e", make_project(tmp_path / "project", "hatchling", "src"))
    (tmp_path / "project").rename(tmp_path / "moved")
    assert "editable package demo" in envpack("-p", venv, "--dry-run", status=1).stderr


@pytest.mark.parametrize("loader", ["_odd_editable_loader", "_odd_loader"])
def test_hook_that_cannot_be_followed(loader, venv, site, tmp_path):
    write(site / "odd-editable.pth", f"import {loader}")
    write(site / f"{loader}.py", "")
    write(site / "odd-1.dist-info/RECORD", f"odd-editable.pth,,\n{loader}.py,,\n")
    origin = f'{{"url": "file://{tmp_path}/odd", "dir_info": {{"editable": true}}}}'
    write(site / "odd-1.dist-info/direct_url.json", origin)
    message = envpack("-p", venv, "--dry-run", status=1).stderr
    assert "editable package odd" in message and "--ignore-editable-packages" in message
    envpack("-p", venv, "--dry-run", "--ignore-editable-packages")


def test_plain_pth_entry_brings_only_what_can_be_imported(venv, site, tmp_path):
    write(tmp_path / "home/tools/helper.py", "VALUE = 1")
    write(tmp_path / "home/documents/taxes.pdf", "")
    write(site / "home.pth", f"{tmp_path}/home")
    tree, _ = ship(venv, tmp_path)
    assert bare_python(tree, "from tools import helper; print(helper.VALUE)") == "1"
    assert list(tree.rglob("taxes.pdf")) == []


def test_project_cloned_inside_the_environment(venv, tmp_path):
    envs.uv_install(venv, "-e", make_project(venv / "src/demo", "hatchling", "."))
    packed = listing(venv)
    assert "src/demo/demo/__init__.py" in packed and not [
        p for p in packed if p.startswith("src/") and "/." in p
    ]
    assert "src/demo" not in listing(venv, "--ignore-editable-packages")


def test_links_to_dotfiles_and_declared_namespace_data(venv, tmp_path):
    more = '[tool.hatch.build.targets.wheel]\npackages = ["demo", "space"]'
    project = make_project(tmp_path / "project", "hatchling", ".", more)
    (project / "demo/settings").symlink_to("../.env")
    for folder in ("space/plugin", "scripts"):
        write(project / folder / "module.py", "")
    write(project / "space/plugin/data.json", "{}")
    write(project / "scripts/customers.csv", "PRIVATE-TEXT")
    envs.uv_install(venv, "-e", project)
    check(venv, tmp_path)
    assert list((tmp_path / "out").rglob("space/plugin/data.json"))


@pytest.mark.core
def test_packages_outside_the_project_or_behind_a_link(venv, tmp_path):
    more = '[tool.setuptools]\npackages = ["demo", "common", "linked", "renamed"]\n'
    more += (
        'package-dir = {demo = "demo", common = "../common", linked = "linked", renamed = "old"}'
    )
    project = make_project(tmp_path / "project", "setuptools", ".", more)
    for name in ("common", "elsewhere", "project/old"):
        write_files(tmp_path / name, {"__init__.py": "", ".env": "PRIVATE-TEXT", ".zarray": "z"})
    (project / "linked").symlink_to("../elsewhere")
    envs.uv_install(venv, "-e", project)
    check(venv, tmp_path)
    code = """import common, linked, renamed
print(*(open(m.__path__[0] + "/.zarray").read() for m in (common, linked, renamed)))"""
    assert bare_python(tmp_path / "out", code) == "z z z"


@pytest.mark.parametrize("layout", [".", "src"])
def test_top_level_extension_that_git_ignores(layout, venv, tmp_path):
    project = make_project(tmp_path / "project", "setuptools", layout)
    shutil.rmtree(project / ".git")
    git(project, "init")
    setup = f"""from setuptools import *
setup(packages=["demo"], package_dir={{"": "{layout}"}}, ext_modules=[Extension("_fast", ["f.c"])])"""
    files = {"setup.py": setup, "f.c": EXTENSION.replace("NAME", "_fast"), ".gitignore": "*.so"}
    envs.uv_install(venv, "-e", write_files(project, files))
    check(venv, tmp_path)
    assert bare_python(tmp_path / "out", "import _fast; print(_fast.__name__)") == "_fast"


NATIVE_BUILDS = {
    "meson": {
        "meson.build": """project('demo', 'c')
py = import('python').find_installation(pure: false)
helper = shared_library('helper', 'helper.c')
py.extension_module('_fast', 'f.c', link_with: helper, install: true, subdir: 'demo')
install_subdir('src/demo', install_dir: py.get_install_dir())
"""
    },
    "scikit-build": {
        "CMakeLists.txt": """cmake_minimum_required(VERSION 3.18)
project(demo C)
find_package(Python COMPONENTS Interpreter Development.Module REQUIRED)
python_add_library(_fast MODULE f.c helper.c WITH_SOABI)
install(TARGETS _fast DESTINATION demo)
"""
    },
}


@pytest.mark.parametrize(
    ("backend", "more"),
    [
        ("meson", ""),
        ("scikit-build", ""),
        ("scikit-build", '[tool.scikit-build]\nbuild-dir = "build"\neditable.rebuild = true'),
    ],
)
def test_backends_that_build_on_import(backend, more, venv, tmp_path):
    project = make_project(tmp_path / "project", backend, "src", more)
    source = "int helper(void); int use(void) { return helper(); }\n" + EXTENSION
    files = {"f.c": source.replace("NAME", "_fast"), "helper.c": "int helper(void) { return 1; }"}
    write_files(project, {**files, **NATIVE_BUILDS[backend], ".gitignore": "build\n"})
    envs.uv_install(venv, "pip", "meson-python", "scikit-build-core")
    call("sh", "-c", '. "$0/bin/activate"; pip install --no-build-isolation -e "$1"', venv, project)
    tree, _ = ship(venv, tmp_path)
    assert bare_python(tree, "import demo._fast\n" + USE) == "42 a,b 1.5 True"
    assert not list(tree.rglob(".token"))
    if backend == "meson":
        write(project / "f.c", files["f.c"])
        assert "older than its sources" in envpack("-p", venv, "--dry-run", status=1).stderr


@pytest.mark.parametrize(("backend", "layout"), [("setuptools", "."), ("hatchling", "src")])
def test_include_brings_a_file_to_where_the_code_looks(backend, layout, venv, tmp_path):
    more = '[tool.setuptools]\npackages = ["demo"]'
    project = make_project(tmp_path / "project", backend, layout, more)
    write(project / "conf/job.yaml", "production")
    envs.uv_install(venv, "-e", project)
    assert "lib/envpack/demo/conf" in envpack("-p", venv, "--dry-run").stderr
    tree, _ = ship(venv, tmp_path, "--include", "*/conf/job.yaml")
    up = 1 if layout == "." else 2
    code = f"import demo, pathlib; print((pathlib.Path(demo.__file__).parents[{up}] / 'conf/job.yaml').read_text())"
    assert bare_python(tree, code) == "production"


def test_side_folders_stay_out_unless_the_code_imports_them(venv, tmp_path):
    more = '[tool.ruff]\nexclude = ["notebooks"]'
    project = make_project(tmp_path / "project", "hatchling", ".", more)
    private = ["notebooks/util.py", "data/people.csv", "scripts/key.txt", "analysis/people.csv"]
    write_files(project, dict.fromkeys(private, "PRIVATE-TEXT"))
    write_files(project, {"scripts/used.py": "", "analysis/plot.py": "", "data/get.py": ""})
    write(project / "demo/uses.py", "from scripts import (\n    used,\n)")
    more = "import importlib\nfrom protos import a_pb2\nimportlib.import_module('datasets.coco')"
    write_files(project, {"demo/more.py": more, "protos/a_pb2.py": "", "datasets/coco.py": ""})
    write(project / ".gitignore", "*_pb2.py")
    envs.uv_install(venv, "-e", project)
    check(venv, tmp_path)
    bare_python(tmp_path / "out", "import demo.uses, demo.more, analysis.plot")
    assert not list((tmp_path / "out").rglob("get.py"))


def test_invalid_pyproject_is_named(venv, tmp_path):
    record_editable(
        venv, "demo", tmp_path / "p", write(tmp_path / "p/pyproject.toml", "\n[a").parent
    )
    assert (
        "pyproject.toml: is not valid TOML at line 2"
        in envpack("-p", venv, "--dry-run", status=1).stderr
    )


@pytest.mark.parametrize(
    "line",
    [
        "import site; site.addsitedir('FOLDER')",
        'import sys; sys.path.insert(0, "FOLDER")',
        "import sys; sys.path.append('xFOLDER'[1:])",
    ],
)
def test_folders_that_start_up_code_adds(line, venv, site, tmp_path):
    write(tmp_path / "extra/module.py", "")
    write(site / "extra.pth", line.replace("FOLDER", str(tmp_path / "extra")))
    tree, _ = ship(venv, tmp_path)
    assert bare_python(tree, "import module; print(module.__file__)").startswith("/job/env/")


def test_uv_run_with(tmp_path):
    project = make_project(tmp_path / "project", "hatchling", "src", 'dependencies = ["idna"]')
    command = ["run", "-p", envs.SYSTEM_PYTHON, "--with", "six", ENVPACK, "-o", tmp_path / "a.tgz"]
    envs.uv(*command, cwd=project)
    tree = extract(tmp_path / "a.tgz", tmp_path / "out")
    assert bare_python(tree, "import idna, six\n" + USE) == "42 a,b 1.5 True"
    assert bare_python(tree, "import sys; print(len(sys.path) - len(set(sys.path)))") == "0"


@pytest.mark.parametrize("base", ["system", "conda"])
def test_no_folder_is_on_the_path_twice(base, tmp_path):
    python = envs.SYSTEM_PYTHON if base == "system" else envs.small_conda() / "bin/python"
    env = envs.make_venv(tmp_path / "venv", python=python, options=["--system-site-packages"])
    record_editable(env, "demo", tmp_path / "p", write(tmp_path / "p/demo.py", "").parent)
    with open(env / "bin/activate", "a") as script:
        script.write(
            f'export PYTHONPATH="{write(tmp_path / "more/m.py", "").parent}:$PYTHONPATH"\n'
        )
    tree, _ = ship(env, tmp_path)
    child = "import demo, m, sys; print(len(sys.path) - len(set(sys.path)))"
    assert (
        bare_python(
            tree, f"import os, sys; os.execv(sys.executable, [sys.executable, '-c', {child!r}])"
        )
        == "0"
    )


def test_work_grows_in_step_with_the_number_of_editables(venv, tmp_path):
    """Counts system calls, which unlike seconds do not depend on what else is running."""
    counts = []
    for numbers in (range(40), range(40, 400)):
        for number in numbers:
            project = write(tmp_path / f"p{number}/p{number}/__init__.py", "").parents[1]
            record_editable(venv, f"p{number}", project, project)
        log = tmp_path / "calls"
        call(
            "strace", "-o", log, ENVPACK, "-j1", "-p", venv, "--python-prefix", "/usr", "--dry-run"
        )
        counts.append(len(log.read_bytes().splitlines()))
    assert counts[1] < 12 * counts[0]
