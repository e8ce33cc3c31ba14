"""Archives on hosts whose glibc is older than the packing host's, newer, or absent."""

import json
import shutil

import pytest

from support import envs
from support.cache import call
from support.product import (
    ENVPACK,
    bare,
    bare_python,
    envpack,
    extract,
    listing,
    manifest_of,
    ship,
    write,
)

CARRIED = "'/lib/envpack/glibc/libc.so' in open('/proc/self/maps').read()"
REAL_WORK = f"""
import io, subprocess, sys, numpy, pandas, sklearn.linear_model as models
saved = pandas.DataFrame(dict(x=numpy.arange(9.0), y=numpy.arange(9.0) * 2)).to_parquet()
frame = pandas.read_parquet(io.BytesIO(saved))
slope = models.LinearRegression().fit(frame[["x"]], frame.y).coef_[0]
child = subprocess.check_output([sys.executable, "-c", "import ssl; print('child')"], text=True)
print(round(slope), child.strip(), {CARRIED})
"""


@pytest.fixture(scope="module")
def trees(packed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trees")
    sources = {"venv": envs.science_venv(), "conda": envs.reference_conda()}
    yield {kind: extract(packed(env), folder / kind) for kind, env in sources.items()}
    shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("kind", "glibc", "carries"),
    [
        ("venv", "none", True),
        ("venv", "2.17", True),
        ("venv", "2.34", True),
        ("venv", "2.39", False),
        ("venv", "host", False),
        ("conda", "2.17", False),
    ],
)
def test_real_work(kind, glibc, carries, trees):
    printed = bare(trees[kind], "/job/env/bin/python", "-c", REAL_WORK, glibc=glibc).stdout
    assert printed == f"2 child {carries}\n"


@pytest.mark.parametrize(("kind", "glibc"), [("venv", "2.17"), ("venv", "host"), ("conda", "host")])
@pytest.mark.parametrize("at", ["/job/env", "/a b:c/$x;y"])
def test_launcher_leaves_no_trace(kind, glibc, at, trees):
    code = """
import json, multiprocessing, os, signal, subprocess, sys
killed = subprocess.run([sys.executable, "-c", "import os; os.kill(os.getpid(), 15)"])
inherited = subprocess.check_output(["/bin/env"], text=True).splitlines()
with multiprocessing.get_context("spawn").Pool(1) as pool:
    mapped = pool.map(abs, [-1])
loader = sorted(line for line in inherited if line.startswith(("LD_", "GCONV", "_ENVPACK_A")))
print(json.dumps([sys.executable, sys.argv[1:], killed.returncode, mapped, loader]), flush=True)
os._exit(7)
"""
    python, options = f"{at}/bin/python", {"glibc": glibc, "at": at, "status": 7}
    result = bare(
        trees[kind], python, "-c", code, "", "a b", env={"LD_LIBRARY_PATH": "/mine"}, **options
    )
    assert json.loads(result.stdout) == [python, ["", "a b"], -15, [1], ["LD_LIBRARY_PATH=/mine"]]


def test_carried_glibc_converts_character_sets(trees):
    code = """
import ctypes
libc = ctypes.CDLL(None)
libc.iconv_open.restype = ctypes.c_long
print(libc.iconv_open(b"SHIFT_JIS", b"UTF-8") != -1)
"""
    assert bare_python(trees["venv"], code, glibc="2.17") == "True"


@pytest.mark.parametrize("options", ["", "--copies"])
@pytest.mark.parametrize("kind", ["venv", "conda"])
def test_venv_made_from_the_archive(kind, options, trees):
    script = f"""/job/env/bin/python -m venv --without-pip {options} /tmp/child
        /tmp/child/bin/python -c 'import ssl, sys; print(sys.prefix)'"""
    assert bare(trees[kind], "/bin/sh", "-ec", script, glibc="2.17").stdout == "/tmp/child\n"


def test_target_decides_whether_glibc_travels(venv, tmp_path):
    libc = "lib/envpack/glibc/libc.so.6"
    assert libc in listing(venv, "--target", "rhel8")
    assert libc not in listing(venv, "--target", "ubuntu24.04")
    assert libc not in listing(envs.small_conda())
    tree, _ = ship(envs.small_conda(), tmp_path, "--target", "alpine")
    assert bare_python(tree, f"import ssl; print({CARRIED})", glibc="none") == "True"
    assert manifest_of(tree)["platform"]["carried_glibc"]
    assert "LESSER GENERAL PUBLIC" in (tree / "lib/envpack/glibc/COPYING.LIB").read_text()


def test_host_without_glibc_is_told_the_remedy(trees):
    result = bare(trees["conda"], "/job/env/bin/python", "-V", glibc="none", status=None)
    assert result.returncode != 0 and "--target alpine" in result.stderr


def test_library_opened_by_name(venv, site, tmp_path):
    write(site / "opener.py", 'import ctypes\nlibrary = ctypes.CDLL("libpq.so.5")\n')
    assert "libpq.so.5" in envpack("-p", venv, "--dry-run").stderr
    tree, said = ship(venv, tmp_path, "--bundle-library", "libpq.so.5")
    assert "may open" not in said
    code = "import opener; print(opener.library.PQlibVersion() > 0)"
    assert bare_python(tree, code, glibc="2.17") == "True"


def test_program_that_embeds_python(trees, tmp_path):
    source = """#include <dlfcn.h>
    int main(int count, char** words) {
      void* python = dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
      ((void (*)(void))dlsym(python, "Py_Initialize"))();
      return ((int (*)(const char*))dlsym(python, "PyRun_SimpleString"))(words[2]);
    }"""
    call("gcc", write(tmp_path / "host.c", source), "-o", tmp_path / "host")
    [library] = trees["venv"].glob("lib/libpython3*.so.1.0")
    code = "import ssl, sqlite3, numpy; print(numpy.ones(3).sum(), flush=True)"
    options = {"mounts": [(tmp_path / "host", "/host")], "env": {"PYTHONHOME": "/job/env"}}
    result = bare(trees["venv"], "/host", f"/job/env/lib/{library.name}", code, **options)
    assert result.stdout == "3.0\n"


def test_envpack_itself_needs_no_glibc(tiny):
    options = {"mounts": [(ENVPACK, "/envpack")], "glibc": "none"}
    result = bare(tiny, "/envpack", "-p", "/job/env", "-o", "/tmp/a.tar.gz", **options)
    assert "Packed" in result.stderr
