"""Which environment is packed, and which of its files."""

import csv
import fnmatch
import shutil

import pytest

from support import envs
from support.product import bare_python, envpack, envpack_json, listing, ship, write
from support.projects import write_files


def chosen(*options, **run_options):
    return envpack_json("--dry-run", *options, **run_options)["prefix"]


def test_order_of_choice(tiny, tmp_path):
    a, b, dot = (shutil.copytree(tiny, tmp_path / name) for name in ("a", "b", ".venv"))
    both = {"VIRTUAL_ENV": a, "CONDA_PREFIX": b}
    assert chosen("-p", tiny, env=both, cwd=tmp_path) == str(tiny)
    assert chosen(env=both, cwd=tmp_path) == str(a)
    assert chosen(env={"CONDA_PREFIX": b}, cwd=tmp_path) == str(b)
    assert chosen(cwd=tmp_path) == str(dot)
    assert "no environment is active" in envpack(cwd=a, status=1).stderr


@pytest.mark.parametrize(
    ("folder", "variables", "files"),
    [
        ("miniforge3/envs", {}, {}),
        (".conda/envs", {}, {}),
        (".local/share/mamba/envs", {}, {}),
        ("root/envs", {"MAMBA_ROOT_PREFIX": "root"}, {}),
        ("listed", {"CONDA_ENVS_PATH": "listed"}, {}),
        (
            "block",
            {},
            {".condarc": "\ufeffenvs_dirs:\r\n  # mine\r\n  - '~/block'  # x\r\nb: 1\r\n"},
        ),
        ("flow", {}, {".condarc": 'envs_dirs: [/none, "~/flow"]\n'}),
        ("anywhere", {}, {".conda/environments.txt": "HOME/anywhere/job\n"}),
    ],
)
def test_finds_a_name_without_conda(folder, variables, files, tiny, tmp_path):
    env = shutil.copytree(tiny, tmp_path / folder / "job")
    for name, text in files.items():
        write(tmp_path / name, text.replace("HOME", str(tmp_path)))
    given = {"HOME": tmp_path, "PATH": "", **{k: tmp_path / v for k, v in variables.items()}}
    assert chosen("-n", "job", env=given) == str(env)
    assert "no conda environment has this name" in envpack("-n", "x", env=given, status=1).stderr


def test_default_output_name(tiny, tmp_path):
    for options, name in [
        ([], "tiny.tar.gz"),
        (["--format", "tgz"], "tiny.tgz"),
        (["--format", "exe"], "tiny.run"),
    ]:
        envpack("-p", tiny, *options, cwd=tmp_path)
        assert (tmp_path / name).is_file()


def test_patterns_apply_in_order(tiny):
    names = ["a/x.txt", "a/b/y.txt", "a/b/z.dat", "a/[q].dat"]
    for name in names:
        write(tiny / name, "")
    patterns = [
        ("exclude", "a/*"),
        ("include", "*.txt"),
        ("exclude", "a/?/[!z].*"),
        ("include", "*[[]q]*"),
    ]
    expected = set(names)
    for kind, pattern in patterns:
        matched = set(fnmatch.filter(names, pattern))
        expected = expected - matched if kind == "exclude" else expected | matched
    packed = listing(tiny, *(word for kind, pattern in patterns for word in (f"--{kind}", pattern)))
    assert packed & set(names) == expected == {"a/x.txt", "a/[q].dat"}
    assert "a/b" not in packed


def test_pattern_that_matches_nothing_warns(tiny):
    result = envpack_json("-p", tiny, "--dry-run", "--exclude", "share", "--exclude-package", "x")
    assert (
        len(result["warnings"]) == 2 and "--exclude share matches nothing" in result["warnings"][1]
    )


def test_dry_run_says_why_and_writes_nothing(tiny, tmp_path):
    lines = envpack("-p", tiny, "--dry-run", "--exclude", "*.txt", cwd=tmp_path).stdout.splitlines()
    assert "+ etc/where.conf" in lines and "- share/data.txt (--exclude *.txt)" in lines
    assert list(tmp_path.iterdir()) == [tiny]


def test_exclude_package(venv):
    envs.uv_install(venv, "six", "typing_extensions", "pygments")
    packed = listing(
        venv, "--exclude-package", "Typing.Extensions", "--exclude-package", "pygments"
    )
    assert [p for p in packed if "typing_ext" in p or "pygment" in p] == []
    assert any(path.endswith("/six.py") for path in packed)
    assert [
        p
        for p in listing(envs.small_conda(), "--exclude-package", "six")
        if "/six" in p and "pip" not in p
    ] == []


@pytest.mark.parametrize("kept", ["a", "b", "c"])
def test_file_of_several_packages_stays_with_any(kept, venv, site):
    for name in "abc":
        write(site / f"space/{name}.py", "")
        write(site / f"{name}-1.dist-info/RECORD", f"space/__init__.py,,\nspace/{name}.py,,\n")
    write(site / "space/__init__.py", "")
    options = [f"--exclude-package={name}" for name in "abc" if name != kept]
    packed = {path.split("/space/")[1] for path in listing(venv, *options) if "/space/" in path}
    assert packed == {"__init__.py", f"{kept}.py"}


@pytest.mark.core
def test_record_is_read_as_csv(venv, site):
    names = ["a,b.txt", 'say "hi".txt', "two\nlines.txt", "plain.txt"]
    with open(write(site / "odd-1.dist-info/RECORD", ""), "w", newline="") as record:
        csv.writer(record).writerows([write(site / name, "").name, "", ""] for name in names)
    assert [
        path
        for path in listing(venv, "--exclude-package", "odd")
        if "-packages/" in path and path.endswith(".txt")
    ] == []


def test_base_install_leaves_out_its_caches(tiny):
    write(tiny / "pkgs/plain", "")
    write(tiny / "envs/plain", "")
    assert {"pkgs/plain", "envs/plain"} <= listing(tiny)
    write(tiny / "pkgs/urls.txt", "")
    write(tiny / "share/pkgs/kept", "")
    result = envpack_json("-p", tiny, "--dry-run")
    assert [f["path"] for f in result["files"] if "pkgs/" in f["path"] or "envs" in f["path"]] == [
        "share/pkgs/kept"
    ]
    assert "base install" in result["notes"][0]


def test_packs_what_is_on_disk(conda, tmp_path):
    envs.pip_install(conda, "six==1.15.0")
    stdlib = envs.site_of(conda).parent
    write(stdlib / "this.py", "EDITED = True")
    (stdlib / "antigravity.py").unlink()
    (conda / "conda-meta/history").unlink()
    for record in conda.glob("conda-meta/*.json"):
        write(record, record.read_text().replace("mamba-root", "cache-that-is-gone"))
    tree, messages = ship(conda, tmp_path)
    assert [line.split(": ")[-1] for line in messages.splitlines() if "replaced" in line] == ["six"]
    assert (
        bare_python(tree, "import six, this; print(six.__version__, this.EDITED)") == "1.15.0 True"
    )
    assert not list(tree.glob("lib/*/antigravity.py"))


@pytest.mark.parametrize("variable", ["PYTHONPATH", "HOME"])
def test_requirement_met_only_outside_warns(variable, venv, site, tmp_path):
    write(site / "app-1.dist-info/METADATA", "Name: app\nRequires-Dist: Helper_Lib>=1\n")
    outside = tmp_path / "home"
    folder = outside if variable == "PYTHONPATH" else outside / ".local" / site.relative_to(venv)
    write(folder / "helper.lib-2.dist-info/METADATA", "")
    [warning] = envpack_json("-p", venv, "--dry-run", env={variable: outside})["warnings"]
    assert "app requires helper-lib" in warning and str(folder) in warning


def test_slim_keeps_what_jobs_use(tmp_path):
    env = envs.science_venv()
    result = envpack_json(
        "-p", env, "-o", tmp_path / "a.tar.gz", "--slim", "--include", "*/sklearn/tests/*"
    )
    assert set(result["slimmed"]) >= {
        "test suites",
        "headers",
        "static libraries",
        "debug sections",
    }
    envpack("unpack", tmp_path / "a.tar.gz", tmp_path / "out")
    site = envs.site_of(tmp_path / "out")
    assert not (site / "pandas/tests").exists() and (site / "sklearn/tests").is_dir()
    assert list(site.glob("pandas-*/METADATA")) and list(site.glob("pandas-*/**/LICENSE*"))
    code = """
import numpy, numpy.testing, pandas, pandas.testing, pyarrow.dataset, scipy.stats, sklearn.svm
pandas.testing.assert_series_equal(pandas.Series([1]), pandas.Series([1]))
print(numpy.linalg.det(numpy.eye(3)), sklearn.svm.SVC().fit([[0], [1]], [0, 1]).predict([[1]])[0])
"""
    assert bare_python(tmp_path / "out", code, mounts=[("/sys", "/sys")]) == "1.0 1"


@pytest.mark.core
def test_slim_keeps_tests_that_a_package_imports(venv, site):
    write(site / "lib/api/__init__.py", "from ..core.tests.helpers import thing")
    write(site / "lib/core/tests/helpers.py", "thing = 1")
    write(site / "lib/api/tests/test_api.py", "")
    packed = {path.split("site-packages/")[-1] for path in listing(venv, "--slim")}
    assert "lib/core/tests/helpers.py" in packed and "lib/api/tests" not in packed


def test_environment_made_in_a_project_folder(tiny):
    for name in (".git/config", ".env", ".pypirc", "lib/.libs/kept"):
        write(tiny / name, "")
    assert {path for path in listing(tiny) if "/." in "/" + path} == {"lib/.libs", "lib/.libs/kept"}
    assert ".env" in listing(tiny, "--include", ".env")


def test_excluding_the_standard_library_warns(venv):
    assert "cannot start" in envpack("-p", venv, "--dry-run", "--exclude", "*.py").stderr


def test_slim_keeps_what_code_reads_on_import(venv, site, tmp_path):
    envs.uv_install(venv, "cython", "setuptools")
    code = """import importlib, pathlib
here = pathlib.Path(__file__).parent
FOUND = [*(here / "k").glob("*.cc"), *(here / "templates").iterdir()]
(here / "include/version.h").read_text(), (here / "tests/limits.json").read_text()
importlib.import_module("reader.sub.tests.helper")
"""
    files = [
        "k/a.cc",
        "templates/b.pyx",
        "include/version.h",
        "tests/limits.json",
        "sub/tests/helper.py",
    ]
    write_files(
        site / "reader", {"__init__.py": code, "include/unused.hpp": "", **dict.fromkeys(files, "")}
    )
    tree, _ = ship(venv, tmp_path, "--slim")
    code = "import reader, Cython.Compiler.Main, setuptools.command.build_ext; print(len(reader.FOUND))"
    assert bare_python(tree, code) == "2" and not list(tree.rglob("unused.hpp"))
