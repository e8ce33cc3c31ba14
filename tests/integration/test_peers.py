"""The same flags to envpack and to each peer. docs/migrating.md lists every difference allowed here."""

import fnmatch
import re
import tarfile
import zipfile

import pytest

from support import envs
from support.product import envpack, run

ONLY_ENVPACK = [
    ".envpack/*",
    "bin/envpack-unpack",
    "bin/envpack-python",
    "pyvenv.cfg",
    "*/.*-real",
    "lib/envpack/launch-helper.so",
    "*/site-packages/00-envpack.pth",
    "*/_envpack_hook.*",
    "*/__pycache__/*.pyc",  # those on disk that no conda package lists
    "lib/libX*.so.*",  # host libraries, here those of conda's Tk
    "lib/libxcb.so.*",
    "lib/libbsd.so.*",
    "lib/libmd.so.*",
]
ONLY_CONDA_PACK = ["bin/conda_unpack_progress.py", "bin/deactivate.fish"]
ONLY_IN_OUR_PARCEL = ["bin/activate", "bin/activate.fish", "bin/deactivate"]
FILTERS = ["--exclude", "*.pyc", "--exclude", "lib/*/pip/*", "--include", "*/pip/_vendor/r*.py"]


def members(archive):
    """Every name that is not a folder's."""
    if archive.suffix == ".zip":
        return {name for name in zipfile.ZipFile(archive).namelist() if not name.endswith("/")}
    with tarfile.open(archive) as tar:
        return {member.name for member in tar if not member.isdir()}


def unexplained(names, patterns, root):
    names = {name.removeprefix(root) for name in names}
    return sorted(n for n in names if not any(fnmatch.fnmatch(n, pattern) for pattern in patterns))


def pack_with_both(peer, env, flags, tmp_path):
    listings = []
    for name, command in [
        ("ours", envpack),
        ("theirs", lambda *a, **o: run(envs.peers() / peer, *a, **o)),
    ]:
        (tmp_path / name).mkdir()
        command("-q", "-p", env, "--compress-level", "1", *flags, cwd=tmp_path / name)
        [output] = (tmp_path / name).iterdir()
        listings.append((output.name, members(output)))
    assert listings[0][0] == listings[1][0]
    return listings[0][1], listings[1][1]


@pytest.mark.parametrize(
    ("flags", "root"),
    [
        ([], ""),
        ([*FILTERS, "--format", "tar", "--arcroot", "a/b", "--ignore-missing-files"], "a/b/"),
        (["--format", "tgz", "-d", "/srv/env", "-j", "-1", "--ignore-editable-packages"], ""),
        (["--format", "zip", "--zip-symlinks", "--no-zip-64"], ""),
        (["--format", "parcel", "--parcel-name", "n", "--parcel-version", "1"], "n-1/"),
    ],
)
def test_against_conda_pack(flags, root, tmp_path):
    ours, theirs = pack_with_both("conda-pack", envs.small_conda(), flags, tmp_path)
    assert len(ours & theirs) > 3000
    assert (
        unexplained(
            ours - theirs, ONLY_ENVPACK + (ONLY_IN_OUR_PARCEL if root == "n-1/" else []), root
        )
        == []
    )
    assert unexplained(theirs - ours, ONLY_CONDA_PACK, root) == []


@pytest.mark.parametrize(
    "flags", [[], [*FILTERS, "--format", "tar"], ["--format", "zip", "--zip-symlinks"]]
)
def test_against_venv_pack(flags, tmp_path):
    env = envs.venv("with-six", "six")
    ours, theirs = pack_with_both("venv-pack", env, ["--python-prefix", "/usr", *flags], tmp_path)
    assert len(ours & theirs) > 100
    assert unexplained(ours - theirs, [*ONLY_ENVPACK, "bin/activate.*"], "") == []
    assert unexplained(theirs - ours, [], "") == []


@pytest.mark.parametrize("peer", ["conda-pack", "venv-pack"])
def test_every_flag_of_theirs_exists(peer):
    flags = lambda text: set(re.findall(r"(?<![\w-])--?[a-z](?:[\w-]*\w)?(?=[ ,\]])", text))  # noqa: E731
    usage = run(envs.peers() / peer, "--help", env={"COLUMNS": "500"}).stdout
    assert len(flags(usage)) > 10 and flags(usage) - flags(envpack("--help").stdout) == set()
