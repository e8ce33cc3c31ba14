"""Everything other than the races in packing."""

import tempfile
from pathlib import Path

from bench.inputs import INPUTS, empty, large, without_bytecode
from bench.timing import (
    evict,
    header,
    milliseconds,
    pack,
    packed,
    remove,
    report,
    report_header,
    row,
)
from support import envs
from support.cache import CACHE, cached, call
from support.extremes import huge_file_env, many_files_env
from support.product import ENVPACK, extract


def reading(bench):
    report_header()
    tree = bench.scratch / "tree"
    for label, make in INPUTS.items():
        archive = packed(make(), bench.scratch / "env.tar.gz")
        unpack = [ENVPACK, "unpack", "-j2", archive, tree]
        commands = {"envpack unpack": unpack, "tar xzf": ["tar", "xzf", archive, "-C", tree]}
        report(label, bench.race(commands, tree, prepare=tree.mkdir))
        commands = {
            "envpack verify": [ENVPACK, "verify", "-j2", archive],
            "gzip -t": ["gzip", "-t", archive],
        }
        report(label, bench.race(commands))
        report(label, bench.race({"envpack inspect": [ENVPACK, "inspect", archive]}))

    env = envs.reference_conda()
    theirs = bench.scratch / "theirs.tar"
    call(envs.peers() / "conda-pack", "-q", "-p", env, "-o", theirs)
    results = {}
    for name, archive, command in [
        ("envpack-unpack", packed(env, bench.scratch / "ours.tar"), [tree / "bin/envpack-unpack"]),
        ("conda-unpack", theirs, [tree / "bin/python", tree / "bin/conda-unpack"]),
    ]:
        results |= bench.race({name: command}, tree, prepare=lambda a=archive: extract(a, tree))
    report("conda", results)


def slim_and_compile(bench):
    report_header()
    output, env = bench.scratch / "env.tar.gz", envs.science_venv()
    commands = {"envpack --slim": pack(env, output, "--slim"), "envpack": pack(env, output)}
    report("large wheels", bench.race(commands, output))

    env = without_bytecode()
    packs, pythons = {}, {}
    for name, options in {"--compile": ["--compile"], "without": []}.items():
        packs[f"pack {name}"] = bench.once(pack(env, output, *options), output)
        pythons[name] = extract(output, bench.scratch / name) / "bin/python"
    report("uv venv", packs)
    for modules in ("numpy", "pandas", "pandas, pyarrow, sklearn.svm"):
        # -B writes no bytecode, as on a read-only tree.
        imports = {name: [python, "-Bc", f"import {modules}"] for name, python in pythons.items()}
        report(f"`import {modules}`", bench.race(imports, rounds=5))


def start_up(bench):
    def make_pex(folder):
        folder.mkdir()
        call(
            envs.peers() / "pex",
            "--python",
            envs.SYSTEM_PYTHON,
            "--pex-root",
            folder / "root",
            *envs.SCIENCE,
            "-o",
            folder / "env.pex",
        )

    pex = [envs.SYSTEM_PYTHON, cached("pex", envs.SCIENCE, make_pex) / "env.pex"]
    program = packed(envs.science_venv(), bench.scratch / "env.run")
    cache = bench.scratch / "cache"
    caches = {"ENVPACK_CACHE": cache / "envpack", "PEX_ROOT": cache / "pex"}
    commands = {"env.run": [program, "-c", "import numpy"], "PEX": [*pex, "-c", "import numpy"]}
    report_header("Start")
    report("cold", bench.race(commands, prepare=lambda: remove(cache), **caches))
    for command in commands.values():
        bench.once(command, **caches)
    report("warm", bench.race(commands, rounds=5, **caches))

    [python] = cache.glob("envpack/*/env/bin/python")
    commands = {
        "env.run -c pass": [program, "-c", "pass"],
        "bin/python -c pass": [python, "-c", "pass"],
        "envpack --version": [ENVPACK, "--version"],
    }
    times = milliseconds(commands, **caches)
    times |= milliseconds(
        {"bin/python -c pass, hook off": [python, "-c", "pass"]}, ENVPACK_NO_HOOK=1
    )
    print()
    header("Command", "Milliseconds")
    for name, value in times.items():
        row(f"`{name}`", f"{value:.1f}")


def launcher(bench):
    """What the launcher and the relocated view add to a start."""
    cache = bench.scratch / "cache"
    header("Input", "First start, s", "Scratch, MB", "Warm start, ms", "Source, ms")
    for label, env in {
        "conda": envs.reference_conda(),
        "large wheels": envs.science_venv(),
    }.items():
        tree = extract(packed(env, bench.scratch / "env.tar.gz"), bench.scratch / label)
        commands = {"tree": [tree / "bin/python", "-c", "pass"]}
        first = bench.race(commands, prepare=lambda: remove(cache), ENVPACK_CACHE=cache)["tree"]
        bench.once(commands["tree"], ENVPACK_CACHE=cache)
        used = int(call("du", "-sB1", cache).split()[0]) if cache.exists() else 0
        commands["source"] = [env / "bin/python", "-c", "pass"]
        warm = milliseconds(commands, ENVPACK_CACHE=cache).values()
        row(label, f"{first.seconds:.2f}", f"{used / 1e6:.0f}", *(f"{ms:.1f}" for ms in warm))


def matrix_commands(env, archive, output):
    formats = "tar.gz tar tar.zst tar.bz2 tar.xz zip squashfs parcel no-archive exe py-files"
    options = {
        "tar.xz": ["--compress-level", "1"],  # at 4, this row would take over half an hour
        "py-files": ["--exclude", "*.so*"],  # it refuses native code
    }
    commands = {
        f"pack {name}": ["-p", env, "-o", output, "--format", name, *options.get(name, [])]
        for name in formats.split()
    }
    return commands | {
        "repack": [*commands["pack tar.gz"], "--reuse", archive],
        "unpack": ["unpack", archive, output],
        "verify": ["verify", archive],
        "inspect": ["inspect", archive],
        "diff": ["diff", archive, archive],
    }


def matrix_rows(bench, label, env, archive):
    output = bench.scratch / "output"
    for name, words in matrix_commands(env, archive, output).items():
        bench.once([ENVPACK, "inspect", env])  # these two warm the cache
        bench.once([ENVPACK, "verify", archive])
        results = [
            bench.once([ENVPACK, *words, "-q", "-j", threads], output, prepare)
            for prepare in (None, lambda: evict(env, archive.parent))
            for threads in ("2", "1")
        ]
        row(label, name, *(result.cost() for result in results))


def matrix(bench):
    """Seconds and peak MB of one run each. Cold runs read from disk."""
    header(
        "Input", "Command", "Warm, 2 threads", "Warm, 1 thread", "Cold, 2 threads", "Cold, 1 thread"
    )
    for label, env in {"empty venv": empty(), "untuned": large()}.items():
        with tempfile.TemporaryDirectory(dir=CACHE) as on_disk:
            matrix_rows(bench, label, env, packed(env, Path(on_disk) / "env.tar.gz"))


def scale(bench):
    header("Input", "pack", "unpack", "verify")
    archive, tree = bench.scratch / "env.tar.gz", bench.scratch / "tree"
    inputs = {f"{count:,} files": many_files_env(count) for count in (25_000, 250_000)}
    for label, env in {**inputs, "one 9 GiB file": huge_file_env()}.items():
        cells = []
        for command, output in [
            (pack(env, archive), archive),
            ([ENVPACK, "unpack", "-j2", archive, tree], tree),
            ([ENVPACK, "verify", "-j2", archive], None),
        ]:
            cells.append(bench.race({"": command}, output)[""].cost())
        row(label, *cells)
        remove(tree)
