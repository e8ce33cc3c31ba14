"""Console scripts and activation, from wherever the tree lies."""

import os
import shlex
import shutil

import pytest

from support import envs
from support.product import bare, bare_python, run, ship, write

ODD = "odd 'dir\" $HOME `x` \\ é\nend"
BODY = '"""Doc."""\nfrom __future__ import annotations\nimport sys\n'
BODY += "print(__doc__, sys.prefix, sys.flags.optimize, sys.argv[1:])\n"


@pytest.mark.core
def test_every_form_of_shebang(venv, tmp_path):
    forms = {
        "direct": f"#!{venv}/bin/python3\n",
        "spaced": f"#! {venv}/bin/python\r\n",
        "by-env": "#!/usr/bin/env python\n",
        "optimized": f"#!{venv}/bin/python -O\n",
    }
    for name, shebang in forms.items():
        write(venv / "bin" / name, shebang + BODY, 0o755)
    write(venv / "libexec/deep/tool", forms["direct"] + BODY, 0o755)
    latin = forms["direct"].encode() + b"# coding: latin-1\nprint(ord('\xe9'))\n"
    write(venv / "bin/latin", latin, 0o755)
    tree, _ = ship(venv, tmp_path)
    for path in [f"bin/{name}" for name in forms] + ["libexec/deep/tool"]:
        result = bare(tree, f"/job/env/{path}", "a b", "$x")
        assert result.stdout == f"Doc. /job/env {int('optimized' in path)} ['a b', '$x']\n"
        assert result.stderr == ""
    assert bare(tree, "/job/env/bin/latin").stdout == "233\n"
    linked = bare(tree, "--symlink", "/job/env/bin/direct", "/tool", "/tool")
    assert linked.stdout.startswith("Doc. /job/env")
    assert run("bash", "direct", cwd=tree / "bin").stdout.startswith(f"Doc. {tree}")


@pytest.mark.parametrize("installer", ["pip", "uv", "uv-relocatable"])
def test_shell_wrappers_of_installers(installer, tmp_path):
    env = tmp_path / "with space" / ("long" * 40)
    if installer == "pip":
        envs.make_venv(env, "pygments")
    else:
        envs.uv(
            "venv", "-p", envs.SYSTEM_PYTHON, *(["--relocatable"] if "-" in installer else []), env
        )
        envs.uv_install(env, "pygments")
    assert (env / "bin/pygmentize").read_text().startswith("#!/bin/sh")
    tree, _ = ship(env, tmp_path)
    assert "Pygments version" in bare(tree, "/job/env/bin/pygmentize", "-V").stdout


@pytest.mark.parametrize(
    ("program", "body"),
    [
        ("/bin/bash", 'echo "${0##*/}" "$1" "$BASH"'),
        ("/usr/bin/perl", 'print $0 =~ s|.*/||r, " $ARGV[0] $^X\\n";'),
    ],
)
def test_script_for_another_interpreter_of_the_environment(program, body, tiny, tmp_path):
    name = os.path.basename(program)
    write(tiny / "bin/tool", f"#!{tiny}/bin/{name}\n{body}\n", 0o755)
    shutil.copy(program, tiny / "bin")
    (tiny / "bin/alias").symlink_to("tool")
    once, _ = ship(tiny, tmp_path / "first")
    twice, _ = ship(once, tmp_path / "second")
    printed = bare(twice, "/job/env/bin/alias", "a b").stdout
    assert printed in [f"alias a b /job/env/bin/{own}\n" for own in (name, f".{name}-real")]


def test_odd_bytes_in_source_names_and_destination(tmp_path):
    env = envs.make_venv(tmp_path / "plain").rename(tmp_path / os.fsdecode(ODD.encode() + b"\xff"))
    names = [ODD, os.fsdecode(b"\xff\xfe"), "d" * 150 + "/" + "f" * 200]
    for name in names:
        write(env / "share" / name, name)
    write(env / "bin/tool", f"#!{env}/bin/python\n{BODY}", 0o755)
    write(env / "where.txt", f"{env}/share")
    tree, messages = ship(env, tmp_path)
    assert "\\x0aend\\xff" in messages
    for name in names:
        assert (tree / "share" / name).read_bytes() == os.fsencode(name)
    at = f"/job/{ODD}/{'x' * 200}/{'y' * 100}"
    assert bare(tree, f"{at}/bin/tool", at=at).stdout == f"Doc. {at} 0 []\n"
    assert bare_python(tree, "import os, ssl; print(os.environ['VIRTUAL_ENV'])", at=at) == at
    bare(tree, f"{at}/bin/envpack-unpack", at=at, writable=True)
    assert (tree / "where.txt").read_text() == f"{at}/share"


@pytest.fixture
def activatable(tiny, tmp_path):
    write(tiny / "etc/conda/activate.d/a.sh", 'export DATA="$CONDA_PREFIX/it\'s \\$x" KEPT=ours')
    write(tiny / "bin/tool", "#!/bin/sh\necho ran\n", 0o755)
    tree, _ = ship(tiny, tmp_path)
    tiny.rename(tmp_path / "hidden")
    return tree.rename(tmp_path / ODD)


@pytest.mark.parametrize("shell", ["bash", "zsh", "dash", "busybox sh"])
def test_activate_and_deactivate(shell, activatable):
    script = """set -eu
old=$PATH
. "$1/bin/activate"
. "$1/bin/activate"
tool
printf '%s|' "$CONDA_PREFIX" "$DATA" "$KEPT"
deactivate
[ "$PATH" = "$old" ]
printf '%s|' "${CONDA_PREFIX-unset}" "${DATA-unset}" "$KEPT"
"""
    result = run(*shell.split(), "-c", script, "name", activatable, env={"KEPT": "theirs"})
    assert result.stdout == f"ran\n{activatable}|{activatable}/it's $x|ours|unset|unset|theirs|"


def test_activate_in_fish(activatable):
    script = """set old "$PATH"; source $argv[1]/bin/activate.fish; tool
printf '%s|' $CONDA_PREFIX $DATA; deactivate; test "$PATH" = "$old"; and not set -q DATA"""
    result = run("fish", "--no-config", "-c", script, activatable)
    assert result.stdout == f"ran\n{activatable}|{activatable}/it's $x|"


def test_shell_that_cannot_locate_says_what_to_do(activatable):
    without_proc = ["--tmpfs", "/proc", "/bin/sh", "-c", ". /job/env/bin/activate && tool"]
    assert "set ENVPACK_PREFIX" in bare(activatable, *without_proc, status=1).stderr
    assert bare(activatable, *without_proc, env={"ENVPACK_PREFIX": "/job/env"}).stdout == "ran\n"


def test_pkg_config_files_find_themselves(tmp_path):
    tree, _ = ship(envs.small_conda(), tmp_path)
    flags = run(
        "pkgconf", "--libs-only-L", "openssl", env={"PKG_CONFIG_LIBDIR": tree / "lib/pkgconfig"}
    )
    assert [os.path.normpath(flag[2:]) for flag in shlex.split(flags.stdout)] == [f"{tree}/lib"]
