"""What bin/python gets without activation, and what never leaves the packer's machine."""

import json
import tarfile

import pytest

from support import envs
from support.cache import call
from support.product import (
    ENVPACK,
    bare,
    bare_python,
    envpack,
    run,
    ship,
    snapshot,
    unprivileged,
    write,
)

VARIABLES = "import json, os; print(json.dumps(dict(os.environ)))"
CERTIFICATES = "import ssl; print(len(ssl.create_default_context().get_ca_certs()))"
SCRIPT = """echo noise; export GDAL_DATA="$CONDA_PREFIX/share/gdal" COPIED="${PACKER_SECRET:-none}"
export PATH="$CONDA_PREFIX/tools:$PATH" MINE="$HOME/x"; mkdir "$CONDA_PREFIX/written"
"""


def test_variables(conda, tmp_path):
    write(conda / "etc/conda/activate.d/a.sh", SCRIPT)
    write(
        conda / "conda-meta/state",
        json.dumps({"env_vars": {"STATE": f"{conda}/s 'é\n", "JOB": "ours"}}),
    )
    before = snapshot(conda)
    tree, _ = ship(conda, tmp_path, env={"PACKER_SECRET": "hunter2"})
    assert snapshot(conda) == before

    seen = json.loads(bare_python(tree, VARIABLES, env={"JOB": "theirs", "PATH": "/host"}))
    view = bare(tree, "/job/env/bin/envpack-unpack", "--print-root").stdout
    assert seen["GDAL_DATA"] == f"{view}/share/gdal" and seen["STATE"] == f"{view}/s 'é\n"
    assert seen["JOB"] == "theirs" and seen["CONDA_PREFIX"] == view
    assert seen["PATH"] == f"/host:{view}/bin:{view}/tools"
    assert seen["COPIED"] == "none" and not {"PACKER_SECRET", "HOME"} & set(seen)
    off = json.loads(bare_python(tree, VARIABLES, env={"ENVPACK_NO_HOOK": "1"}))
    assert "GDAL_DATA" not in off and off["PATH"] == "/nowhere"

    by_name = "import subprocess; subprocess.run(['pip', '--version'], check=True)"
    assert f"{view}/lib" in bare_python(tree, by_name)
    before = snapshot(tree)
    bare_python(tree, "import sysconfig; sysconfig.get_config_vars()", writable=True)
    assert snapshot(tree) == before


def test_scripts_cannot_write_on_a_kernel_without_landlock(tiny, tmp_path):
    deny = """#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char** words) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_landlock_create_ruleset, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 38), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog program = {4, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &program)) return 9;
  return execv(words[1], words + 1);
}"""
    call("gcc", "-x", "c", "-", "-o", tmp_path / "old-kernel", input=deny)
    write(tiny / "etc/conda/activate.d/a.sh", SCRIPT)
    before = snapshot(tiny)
    run(tmp_path / "old-kernel", ENVPACK, "-p", tiny, "-o", tmp_path / "old.tar")
    envpack("-p", tiny, "-o", tmp_path / "new.tar")
    assert snapshot(tiny) == before
    assert (tmp_path / "old.tar").read_bytes() == (tmp_path / "new.tar").read_bytes()


def test_host_trust_store_is_the_executors(venv, tmp_path):
    call("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-keyout",
         tmp_path / "key", "-out", tmp_path / "one.pem")  # fmt: skip
    tree, _ = ship(venv, tmp_path)
    as_on_rhel = [(tmp_path / "one.pem", "/etc/pki/tls/certs/ca-bundle.crt")]
    assert bare_python(tree, CERTIFICATES, mounts=as_on_rhel) == "1"
    assert int(bare_python(tree, CERTIFICATES)) > 50
    assert bare_python(tree, CERTIFICATES, env={"SSL_CERT_FILE": "/dev/null"}) == "0"


@pytest.mark.parametrize("kind", ["venv", "conda"])
def test_time_zones_terminfo_and_user_site(kind, request, tmp_path):
    env = envs.small_conda() if kind == "conda" else request.getfixturevalue("venv")
    tree, _ = ship(env, tmp_path)
    user_site = tmp_path / "home/.local" / envs.site_of(tree).relative_to(tree)
    write(user_site / "intruder.pth", "import os; os._exit(9)")
    code = """
import curses, os, time
curses.setupterm("xterm-256color")
os.environ["TZ"] = "Asia/Tokyo"
time.tzset()
print(curses.tigetnum("colors"), time.timezone)
"""
    mounts = [(tmp_path / "home", "/home")]
    assert bare_python(tree, code, env={"HOME": "/home"}, mounts=mounts) == "256 -32400"


@pytest.mark.core
def test_credentials_are_removed(tiny, tmp_path):
    files = {
        "conda-meta/a-1-0.json": '{"url": "https://%shost.example/ch/a.conda", "files": []}',
        "conda-meta/history": "# cmd: conda install -c https://%shost.example/ch a\n",
        "lib/a-1.dist-info/direct_url.json": '{"url": "git+https://%shost.example/a"}',
        "lib/a-1.dist-info/METADATA": "Requires-Dist: b @ https://%sh/b\n\nhttps://h/b.svg?token=x",
        "pip.conf": "[global]\r\nindex-url = https://%shost.example/simple\r\n",
        "etc/pip.conf": "[global]\nproxy = %shost.example:3128\n",
        ".condarc": "channels: ['https://%shost.example/ch', conda-forge]\n",
    }
    for name, text in files.items():
        write(tiny / name, text % "me:hunter2@")
    write(tiny / "conda-meta/b-1-0.json", '{"url": "https://host.example/t/hunter2/ch/b.conda"}')
    assert "removed credentials" in envpack("-p", tiny, "-o", tmp_path / "a.tar").stderr
    assert b"hunter2" not in (tmp_path / "a.tar").read_bytes()
    with tarfile.open(tmp_path / "a.tar") as tar:
        for name, text in files.items():
            assert tar.extractfile(name).read().decode() == text % ""


def test_py_files_has_no_credentials_either(venv, site, tmp_path):
    write(site / "a-1.dist-info/direct_url.json", '{"url": "https://me:hunter2@host.example/a"}')
    envpack("-p", venv, "--format", "py-files", "-o", tmp_path / "a.zip", "--compress-level", "0")
    data = (tmp_path / "a.zip").read_bytes()
    assert b"host.example" in data and b"hunter2" not in data


@pytest.mark.parametrize("kind", ["venv", "conda"])
def test_openssl_providers_and_ensurepip(kind, request, tmp_path):
    tree, _ = ship(
        envs.small_conda() if kind == "conda" else request.getfixturevalue("venv"), tmp_path
    )
    code = """
import ctypes, os, venv
venv.create("/tmp/new", symlinks=True, with_pip=True)
crypto = ctypes.CDLL("libcrypto.so.3")
crypto.OSSL_PROVIDER_load.restype = ctypes.c_void_p
print(bool(crypto.OSSL_PROVIDER_load(None, b"legacy")), os.path.exists("/tmp/new/bin/pip"))
"""
    assert bare_python(tree, code) == "True True"


PER_MACHINE = """export SCRATCH=/scratch/$USER/$(whoami)-$UID-$(id -u) MODELS=ROOT/models:~/models RUN=$PWD/run
export LIST=ROOT/a${LIST:+:$LIST} CACHE=${SITE_CACHE:-/tmp}/job MODE=production
"""


@pytest.mark.parametrize("kind", ["venv", "conda"])
@pytest.mark.parametrize("given", [{}, {"LIST": "/jobs", "SITE_CACHE": "/fast"}])
def test_values_that_depend_on_the_executor(kind, given, venv, tmp_path):
    script = venv / ("bin/activate" if kind == "venv" else "etc/conda/activate.d/a.sh")
    if kind == "conda":
        write(venv / "conda-meta/history", "")
    root = "$VIRTUAL_ENV" if kind == "venv" else "$CONDA_PREFIX"
    write(
        script, (script.read_text() if kind == "venv" else "") + PER_MACHINE.replace("ROOT", root)
    )
    tree, _ = ship(venv, tmp_path)
    account = {"HOME": "/home/al ice", "USER": "alice", **given}
    expected = [
        "/scratch/alice/alice-4242-4242",
        f"{tree}/models:/home/al ice/models",
        "/usr/run",
        f"{tree}/a:/jobs" if given else f"{tree}/a",
        "/fast/job" if given else "/tmp/job",
        "production",
    ]
    show = "printenv SCRATCH MODELS RUN LIST CACHE MODE"
    for command in (
        [
            tree / "bin/python",
            "-c",
            "import os, sys; os.execv(sys.executable, [sys.executable, '-c', sys.argv[1]])",
            f"import os; os.system({show!r})",
        ],
        ["bash", "-uc", f'. "$0/bin/activate"; {show}', tree],
        ["fish", "--no-config", "-c", f"source $argv[1]/bin/activate.fish; {show}", tree],
    ):
        # As root, fish would set USER itself.
        assert (
            run(*unprivileged(), *command, env=account, cwd="/usr").stdout.splitlines() == expected
        )


@pytest.mark.parametrize("kind", ["venv", "conda"])
def test_preloaded_libraries_are_loaded_into_python(kind, request, tmp_path):
    env = request.getfixturevalue(kind)
    libraries = {"own": env / "lib/libown.so", "hosts": tmp_path / "libhosts.so"}
    for name, path in libraries.items():
        source = write(tmp_path / "library.c", f"int {name}(void) {{ return {len(name)}; }}")
        call("gcc", "-shared", "-fPIC", source, "-o", path)
    script = env / ("bin/activate" if kind == "venv" else "etc/conda/activate.d/preload.sh")
    listed = ":".join(map(str, libraries.values()))
    write(script, f'export LD_PRELOAD="{listed}${{LD_PRELOAD:+:$LD_PRELOAD}}"\n')
    tree, _ = ship(env, tmp_path)
    code = """import ctypes, os
print([getattr(ctypes.CDLL(None), name, int)() for name in ("own", "hosts")], os.getenv("LD_PRELOAD"))"""
    assert bare_python(tree, code) == "[3, 5] None"
    assert bare_python(tree, code, env={"ENVPACK_NO_HOOK": "1"}) == "[0, 0] None"
