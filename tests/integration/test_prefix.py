"""Only the prefix is rewritten, however common its spelling."""

import base64
import hashlib
import json

import pytest

from support import envs
from support.product import ENVPACK, bare, envpack, run, ship, write


@pytest.mark.parametrize("prefix", ["/opt", "/opt/venv"])
def test_short_prefix(prefix, tmp_path):
    env = tmp_path / "opt" / prefix.removeprefix("/opt").lstrip("/")
    env.mkdir(parents=True)
    mounted = ["bwrap", "--dev-bind", "/", "/", "--bind", tmp_path / "opt", "/opt"]
    run(*mounted, envs.SYSTEM_PYTHON, "-m", "venv", "--without-pip", prefix)
    site = envs.site_of(env)
    published = f"A = '{prefix}/rest/builds', '{prefix}/bin/python', '{prefix}'\n".encode()
    digest = base64.urlsafe_b64encode(hashlib.sha256(published).digest()).decode().rstrip("=")
    write(site / "api.py", published)
    write(site / "api-1.dist-info/RECORD", f"api.py,sha256={digest},1\n")
    write(env / "tool.cfg", f"home={prefix} python={prefix}/bin/python other=/opt/oracle/lib")
    run(*mounted, ENVPACK, "-p", prefix, "-o", tmp_path / "a.tar.gz")
    envpack("unpack", tmp_path / "a.tar.gz", tmp_path / "out")
    tree = tmp_path / "out"
    assert (envs.site_of(tree) / "api.py").read_bytes() == published
    assert (
        tree / "tool.cfg"
    ).read_text() == f"home={tree} python={tree}/bin/python other=/opt/oracle/lib"


@pytest.mark.parametrize(
    "shebang",
    [
        "#!/usr/bin/env python2",
        "#!/usr/bin/env python3.6",
        "#!/usr/bin/python3",
        "#!/srv/other/bin/python3",
    ],
)
def test_shebang_for_another_python_stays(shebang, venv, tmp_path):
    write(venv / "bin/tool", f"{shebang}\nprint(1)\n", 0o755)
    tree, _ = ship(venv, tmp_path)
    run(tree / "bin/envpack-unpack")
    assert (tree / "bin/tool").read_text() == f"{shebang}\nprint(1)\n"


def test_archive_extracted_over_a_relocated_tree(tiny, tmp_path):
    tree, _ = ship(tiny, tmp_path)
    for text in ("home", "home", "other"):
        write(tiny / "etc/where.conf", f"{text}={tiny}/etc\n")
        envpack("-p", tiny, "-fo", tmp_path / "env.tar.gz")
        run("tar", "xf", tmp_path / "env.tar.gz", "-C", tree)
        run(tree / "bin/envpack-unpack")
        assert (tree / "etc/where.conf").read_text() == f"{text}={tree}/etc\n"
    # A copy loses the times, and is right as it is.
    (tree / ".envpack/manifest.json").touch()
    bare(tree, f"{tree}/bin/envpack-unpack", at=str(tree))


@pytest.mark.parametrize("kind", ["conda", "venv"])
def test_descriptions_of_python_3_14(kind, tmp_path):
    base = envs.conda("python-3.14", "python=3.14")
    env = base if kind == "conda" else envs.make_venv(tmp_path / "venv", python=base / "bin/python")
    tree, _ = ship(env, tmp_path)
    stdlib = tree / "lib/python3.14"
    details = json.loads((stdlib / "build-details.json").read_text())
    assert (stdlib / details["base_prefix"]).resolve() == tree
    paths = [
        details["base_interpreter"],
        *details["c_api"].values(),
        *details.get("libpython", {}).values(),
    ]
    assert all(
        (tree / path).resolve(strict=True).is_relative_to(tree)
        for path in paths
        if isinstance(path, str)
    )
    run(tree / "bin/envpack-unpack")
    for path in stdlib.glob("_sysconfig_vars_*.json"):
        values = json.loads(path.read_text())
        assert values["prefix"] == str(tree) and values["LIBDEST"] == str(stdlib)
        assert str(base) not in path.read_text()
    assert list(stdlib.glob("_sysconfig_vars_*.json"))
