"""Races in packing."""

from bench.inputs import INPUTS, same_work, without_bytecode
from bench.timing import pack, remove, report, report_header, tar_through
from support import envs


def conda_pack(env, output, *options):
    return [envs.peers() / "conda-pack", "-q", "-p", env, "-o", output, *options]


def default_level(bench):
    report_header()
    output, results = bench.scratch / "env.tar.gz", {}
    for label, make in INPUTS.items():
        env = make()
        commands = {"envpack": pack(env, output, *same_work(env))}
        commands["tar + pigz -4"] = tar_through("pigz -4 -p2", env, output)
        if label == "conda":
            commands["envpack -j 1"] = pack(env, output, threads=1)
            commands["conda-pack -j 2"] = conda_pack(env, output, "-j", "2")
            commands["conda-pack"] = conda_pack(env, output)
        else:
            commands["venv-pack"] = [envs.peers() / "venv-pack", "-q", "-p", env, "-o", output]
        results[label] = bench.race(commands, output, prepare=bench.forget)
        report(label, results[label])
    return results


def repack(bench):
    report_header()
    output, unused_cache = bench.scratch / "env.tar.gz", bench.scratch / "unused"
    inputs = {label: (make(), []) for label, make in INPUTS.items()}
    inputs["large wheels from uv, with --compile"] = (without_bytecode(), ["--compile"])
    for label, (env, more) in inputs.items():
        options = [*same_work(env), *more]
        # The old archive lacks one package, as if that had been installed since.
        lacking = pack(
            env, bench.scratch / "old.tar.gz", "-f", "--exclude-package", "six", *options
        )
        fresh = pack(env, output, "-f", "--reuse", "none", *options)
        commands = {
            "repack": pack(env, output, "-f", *options),
            "fresh pack": ["env", f"ENVPACK_CACHE={unused_cache}", *fresh],
        }

        def prepare(lacking=lacking):
            remove(unused_cache)
            bench.forget()
            bench.once(lacking)
            (bench.scratch / "old.tar.gz").rename(output)

        report(label, bench.race(commands, output, prepare=prepare))


def formats(bench):
    report_header("Format")
    env = envs.reference_conda()
    output = bench.scratch / "env.tar.zst"
    commands = {
        f"level {level}": pack(env, output, "--compress-level", level) for level in ("7", "4")
    }
    commands["conda-pack -j 2"] = conda_pack(env, output, "-j", "2")
    report("tar.zst", bench.race(commands, output, prepare=bench.forget))
    for name, level in [
        ("tar.gz", 1),
        ("tar.gz", 9),
        ("tar", 0),
        ("zip", 4),
        ("squashfs", 4),
        ("tar.bz2", 4),
        ("tar.xz", 1),
    ]:
        output = bench.scratch / f"env.{name}"
        result = bench.once(pack(env, output, "--compress-level", str(level)), output, bench.forget)
        report(name, {f"level {level}": result})
        remove(output)
