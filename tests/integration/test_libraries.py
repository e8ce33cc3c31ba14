"""Extensions built from source, whose libraries the executor lacks."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from support import envs
from support.cache import call
from support.product import bare, bare_python, envpack, envpack_json, listing, run, ship, write

LOAD = "import ctypes; print(ctypes.CDLL('/job/env/lib/deep/user.so').answer())"


def build(output, source, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    call("gcc", "-fPIC", "-x", "c", "-", "-x", "none", "-o", output, *flags, input=source)
    return output


def build_pair(library, user, *flags):
    """`user` needs `library`, which needs the host's zlib and has symbol versions."""
    versions = write(library.parent / "versions", "V1 { global: base; };")
    source = (
        "unsigned long compressBound(unsigned long); int base() { return compressBound(0) > 0; }"
    )
    build(library, source, "-shared", "-lz", f"-Wl,--version-script={versions}")
    return build(user, "int base(); int answer() { return base() + 41; }", "-shared", *flags)


@pytest.mark.parametrize("where", ["outside", "inside"])
@pytest.mark.parametrize("how", ["runpath", "rpath", "full-path", "variable"])
def test_library_found_by(how, where, venv, tmp_path):
    folder = tmp_path / "vendor" if where == "outside" else venv / "opt/vendor"
    by_name = [f"-L{folder}", "-lbase"]
    flags = {
        "runpath": [*by_name, f"-Wl,--enable-new-dtags,-rpath,{folder}"],
        "rpath": [*by_name, f"-Wl,--disable-new-dtags,-rpath,/x:{folder}"],
        "full-path": [folder / "libbase.so"],
        "variable": by_name,
    }
    build_pair(folder / "libbase.so", venv / "lib/deep/user.so", *flags[how])
    tree, _ = ship(
        venv,
        tmp_path,
        env={"LD_LIBRARY_PATH": folder, "MALLOC_PERTURB_": "65"} if how == "variable" else {},
    )
    assert bare_python(tree, LOAD) == "42"
    assert str(tmp_path) not in call("readelf", "-d", tree / "lib/deep/user.so")


@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie"], ["-Wl,--spare-dynamic-tags=1"]])
def test_program_without_a_search_path_gets_one(flags, venv, tmp_path):
    source = "char spare[3000000]; const char* zlibVersion(); int main() { return *zlibVersion() + spare[9]; }"
    build(venv / "bin/tool", source, "-lz", *flags)
    tree, _ = ship(venv, tmp_path)
    bare(tree, "/job/env/bin/tool", status=ord("1"))
    report = run("readelf", "--all", "--wide", tree / "bin/.tool-real")
    assert report.stderr == "" and "Library rpath: [$ORIGIN/../lib]" in report.stdout


def test_glibc_and_drivers_stay_on_the_host(venv, tmp_path):
    driver = build(
        tmp_path / "gpu/libcuda.so.1",
        "int cu() { return 1; }",
        "-shared",
        "-Wl,-soname,libcuda.so.1",
    )
    source = "int cu(); double cos(double); int f(double x) { return cu() + cos(x); }"
    build(venv / "lib/user.so", source, "-shared", driver, "-lm", f"-Wl,-rpath,{driver.parent}")
    result = envpack_json("-p", venv, "--dry-run")
    assert result["host_libraries"] == {"libcuda.so.1": ["lib/user.so"]} and not result["warnings"]
    assert not listing(venv) & {"lib/libcuda.so.1", "lib/libc.so.6", "lib/libm.so.6"}


def test_missing_library_is_named(venv, tmp_path):
    build_pair(tmp_path / "gone/libbase.so", venv / "lib/user.so", f"-L{tmp_path}/gone", "-lbase")
    assert "libbase.so (for lib/user.so)" in envpack("-p", venv, "--dry-run").stderr


def test_verify_run_finds_what_loads_from_outside(venv, site, tmp_path):
    outside = build(tmp_path / "host/libplugin.so", "int f() { return 1; }", "-shared")
    write(site / "good.py", "import ssl")
    write(site / "good-1.egg-info/top_level.txt", "good\n")  # all that Debian's packages list
    envpack("-p", venv, "-o", tmp_path / "good.tar.gz")
    assert envpack_json("verify", "--run", tmp_path / "good.tar.gz")["modules_imported"] == 1
    for name, code in [
        ("leaky", f"import ctypes; ctypes.CDLL('{outside}')"),
        ("broken", "import absent"),
    ]:
        write(site / f"{name}.py", code)
        write(site / f"{name}-1.dist-info/RECORD", f"{name}.py,,")
    envpack("-p", venv, "-o", tmp_path / "bad.tar.gz")
    message = envpack("verify", "--run", tmp_path / "bad.tar.gz", status=1).stderr
    assert f"leaky loads {outside} from outside" in message
    assert "broken does not import: ModuleNotFoundError" in message and "good" not in message


def make_random_libraries(draws, folders):
    """Several files have each name, and each file says which it is when it is loaded."""
    names = [f"lib{letter}.so" for letter in "vwxyz"]

    def link(output, mark, choices):
        needs = draws.sample(choices, min(len(choices), draws.randint(1, 2)))
        tags = draws.choice(["--enable-new-dtags", "--disable-new-dtags", "--disable-new-dtags"])
        path = [
            draws.choice([str(folder), "$ORIGIN/" + os.path.relpath(folder, output.parent)])
            for folder in draws.sample(folders, draws.choice([0, 2, 3]))
        ]
        flags = [f"-Wl,{tags},-rpath,{':'.join(path)}"] if path else []
        flags += [
            "-shared",
            f"-Wl,-soname,{output.name},--no-as-needed",
            *(built[name] for name in needs),
        ]
        source = f'int puts(const char*); __attribute__((constructor)) static void f() {{ puts("MARK{mark}"); }}'
        return build(output, source, *flags)

    built = {}
    for name in names:
        earlier = list(built)
        for folder in draws.sample(folders, draws.randint(2, 3)):
            built[name] = link(folder / name, f"{folder.name}-{name}", earlier)
    return lambda output: link(output, output.name, names)


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.core), *range(1, 8)])
def test_random_search_paths_agree_with_the_loader(seed, venv, tmp_path):
    draws = random.Random(seed)
    folders = [tmp_path / "one", tmp_path / "two", tmp_path / "three", venv / "opt/four"]
    link_module = make_random_libraries(draws, folders)
    library_path = {
        "LD_LIBRARY_PATH": ":".join(map(str, draws.sample(folders, draws.randint(1, 2))))
    }
    loader = re.search(r"/\S*ld-linux\S*", call("ldd", "/bin/true"))[0]
    expected = {}
    for number in range(8):
        module = link_module(venv / f"lib/deep/module{number}.so")
        listed = run(loader, "--list", module, env=library_path, status=None)
        if listed.returncode != 0 or "not found" in listed.stdout:
            module.unlink()
            continue
        files = [Path(path) for path in re.findall(r"lib[v-z]\.so => (\S+)", listed.stdout)]
        marks = [f"MARK{file.resolve().parent.name}-{file.name}" for file in files]
        expected[module.name] = sorted([*marks, f"MARK{module.name}"])
    assert expected
    tree, _ = ship(venv, tmp_path, "--compress-level", "1", env=library_path)
    load = "import ctypes; ctypes.CDLL('/job/env/lib/deep/{}')"
    assert {
        name: sorted(bare_python(tree, load.format(name)).split()) for name in expected
    } == expected


@pytest.mark.parametrize("by_path", [False, True])
def test_equal_libraries_keep_separate_state(by_path, venv, tmp_path):
    source = "char spare[40000] = {1}; static int n; int count() { return ++n; }"
    first = build((tmp_path if by_path else venv) / "a/libcount.so", source, "-shared")
    second = write(first.parents[1] / "b/libcount.so", first.read_bytes(), 0o755)
    for name, library in [("a", first), ("b", second)] if by_path else []:
        build(
            venv / name / "libcount.so",
            "int count(); int use() { return count(); }",
            "-shared",
            library,
        )
    tree, _ = ship(venv, tmp_path)
    code = (
        "from ctypes import CDLL; print(*(CDLL(f'/job/env/{x}/libcount.so').count() for x in 'ab'))"
    )
    assert bare_python(tree, code) == "1 1"


def test_library_path_from_activation(venv, tmp_path):
    folder = venv / "opt/client"
    build_pair(folder / "libbase.so", venv / "lib/deep/user.so", f"-L{folder}", "-lbase")
    with open(venv / "bin/activate", "a") as script:
        script.write('export LD_LIBRARY_PATH="$VIRTUAL_ENV/opt/client:$LD_LIBRARY_PATH"\n')
    tree, _ = ship(venv, tmp_path)
    assert bare_python(tree, LOAD) == "42"
    assert bare_python(tree, "import ctypes; print(ctypes.CDLL('libbase.so').base())") == "1"


def test_libpython_of_another_installation_is_refused(tmp_path):
    version = call(
        envs.SYSTEM_PYTHON, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"
    ).strip()
    module = tmp_path / "module"
    shutil.copytree(f"/usr/lib/python{version}", module / f"lib/python{version}", symlinks=True)
    source = (
        "int Py_BytesMain(int, char**); int main(int n, char** a) { return Py_BytesMain(n, a); }"
    )
    python = build(module / f"bin/python{version}", source, f"-lpython{version}")
    systems = Path(re.search(r"=> (\S*libpython\S*)", call("ldd", python))[1])
    write(module / "lib" / systems.name, systems.read_bytes() + b"another build")
    env = envs.make_venv(tmp_path / "venv", python=python)
    assert (
        "does not belong to its standard library"
        in envpack("-p", env, "--dry-run", status=1).stderr
    )
    envpack("-p", env, "--dry-run", env={"LD_LIBRARY_PATH": module / "lib"})
