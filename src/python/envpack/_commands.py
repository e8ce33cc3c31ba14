"""Keyword arguments as command-line options."""

from __future__ import annotations

import os
import sys
from typing import Any, Iterable, Union

from ._binary import EnvpackError, run

PathLike = Union[str, "os.PathLike[str]"]


def as_names(names: Iterable[str]) -> list[str]:
    """A lone string is one name, not its letters."""
    return [names] if isinstance(names, str) else list(names)


def pack(
    *,
    name: str | None = None,
    prefix: PathLike | None = None,
    output: PathLike | None = None,
    format: str = "infer",
    arcroot: str = "",
    dest_prefix: PathLike | None = None,
    python_prefix: PathLike | None = None,
    parcel_root: PathLike | None = None,
    parcel_name: str | None = None,
    parcel_version: str | None = None,
    parcel_distro: str | None = None,
    verbose: bool = False,
    force: bool = False,
    compress_level: int = 4,
    n_threads: int = -1,
    zip_symlinks: bool = False,
    zip_64: bool = True,
    filters: Iterable[tuple[str, str]] | None = None,
    ignore_editable_packages: bool = False,
    ignore_missing_files: bool = False,
    exclude_packages: Iterable[str] = (),
    include_variables: Iterable[str] = (),
    bundle_libraries: Iterable[str] = (),
    slim: bool = False,
    compile: bool = False,
    reuse: PathLike | None = None,
    entry_point: str | None = None,
    target: str | None = None,
    target_glibc: str | None = None,
    target_python: str | None = None,
) -> str:
    """Packs an environment, by default the running interpreter's, and returns the output's path.

    Each argument is the command-line option of the same name. `filters` holds
    ("exclude", pattern) and ("include", pattern) pairs, in order.
    """
    given = dict(locals())
    for special in (
        "verbose",
        "zip_64",
        "filters",
        "exclude_packages",
        "include_variables",
        "bundle_libraries",
    ):
        del given[special]
    given["no_zip_64"] = not zip_64
    given["arcroot"] = arcroot or None  # some formats refuse the option, even when it is empty
    if name is None and prefix is None:
        given["prefix"] = sys.prefix

    options = list(given.items())
    for kind, pattern in filters or ():
        if kind not in ("exclude", "include"):
            raise EnvpackError(f"a filter is 'exclude' or 'include', not {kind!r}")
        options.append((kind, pattern))
    options += [("exclude_package", package) for package in as_names(exclude_packages)]
    options += [("include_variable", variable) for variable in as_names(include_variables)]
    options += [("bundle_library", library) for library in as_names(bundle_libraries)]

    arguments = ["pack"]
    for key, value in options:
        flag = "--" + key.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif value is not None and value is not False:
            arguments += [flag, str(value) if isinstance(value, int) else os.fspath(value)]
    result = run(arguments, verbose)
    return str(result["output"]) if output is None else os.fspath(output)


def inspect(path: PathLike | None = None) -> dict[str, Any]:
    """What `envpack inspect --json` says of an archive or an environment (default: this one)."""
    return run(["inspect", "--", sys.prefix if path is None else os.fspath(path)])
