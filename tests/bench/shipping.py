"""The way from an environment to a running job."""

import shutil
import statistics
import time

from bench.packing import conda_pack
from bench.timing import header, pack, packed, remove, report, report_header, row
from support import envs, spark
from support.cache import PROJECT, call
from support.product import envpack_json, write

ARCHIVES = "./environment/bin/python --archives '{}#environment'"


def seconds_to_first_task(bench, env, python_and_options, cache):
    folder = bench.scratch / "job"
    remove(folder)
    hidden = [] if str(env) in python_and_options else [env]
    cluster = spark.Cluster(spark.driver_for(env), folder, hide=hidden)
    script = (
        "spark-submit --master 'local-cluster[1,2,1024]' --conf spark.pyspark.driver.python=python"
        f" --conf spark.pyspark.python={python_and_options} {PROJECT}/tests/spark/jobs/first_task.py"
    )
    return float(cluster.shell(script, ENVPACK_CACHE=cache, SUBMITTED=time.time()).split()[-1])


def first_task(bench):
    env, cache, theirs = (
        envs.reference_conda(),
        bench.scratch / "cache",
        bench.scratch / "theirs.tar.gz",
    )
    call(*conda_pack(env, theirs, "-j", "2"))
    application, dependencies = envpack_json(env, "-o", bench.scratch / "app.tar.gz", "--split")[
        "outputs"
    ]
    split = ARCHIVES.format(application["path"]) + f" --files {dependencies['path']}"
    routes = {
        "Installed on the node": f"{env}/bin/python",
        "conda-pack": ARCHIVES.format(theirs),
        "envpack": ARCHIVES.format(packed(env, bench.scratch / "env.tar.gz")),
        "envpack --split, cold node": split,
        "envpack --split, warm node": split,
    }
    runs = {name: [] for name in routes}
    for _ in range(5):
        for name, options in routes.items():
            if "warm" not in name:
                remove(cache)
            runs[name].append(seconds_to_first_task(bench, env, options, cache))
    header("Route", "Seconds", "Added", "Range")
    floor = statistics.median(runs["Installed on the node"])
    for name, times in runs.items():
        middle = statistics.median(times)
        row(name, f"{middle:.1f}", f"{middle - floor:.1f}", f"{min(times):.1f} to {max(times):.1f}")


def split(bench):
    report_header()
    env, out = envs.reference_conda(), bench.scratch / "out"
    options = ["-f", "--split", "--application", "six"]
    commands = {
        "--split": pack(env, out / "app.tar.gz", *options),
        "tar.gz": pack(env, out / "env.tar.gz", "-f"),
    }
    report("first pack", bench.race(commands, out, rounds=5, prepare=bench.forget))
    bench.once(commands["--split"], out)
    time.sleep(3)  # a dependency file that is any newer is checked again by each pack
    for name in ("app.tar.gz", "app.run"):
        [result] = bench.race({name: pack(env, out / name, *options)}, out / name).values()
        report("after an edit", {name: result})
    cache = bench.scratch / "cache"
    start = {"app.run -c pass": [out / "app.run", "-c", "pass"]}
    report("cold node", bench.race(start, prepare=lambda: remove(cache), ENVPACK_CACHE=cache))


def image(bench):
    report_header()
    env, output = envs.reference_conda(), bench.scratch / "image"
    script = 'umoci init --layout "$1" && umoci new --image "$1:x" && umoci insert --rootless --image "$1:x" "$0" /opt/env'
    commands = {
        "envpack --format oci": pack(env, output, "--format", "oci"),
        "umoci insert": ["sh", "-c", script, env, output],
    }
    report("conda", bench.race(commands, output, prepare=bench.forget))
    # six stands for the application, and the old image lacks it.
    again = pack(env, output, "-f", "--format", "oci", "--application", "six")
    lacking = [*again, "--exclude-package", "six"]
    report(
        "after an edit", bench.race({"envpack": again}, prepare=lambda: bench.once(lacking, output))
    )


def from_lock(bench):
    """uv's and PEX's download caches are warm, and every other cache is cold unless it says so."""
    project, output, venv = bench.scratch / "project", bench.scratch / "out", bench.scratch / "venv"
    caches = {"ENVPACK_CACHE": bench.scratch / "cache", "UV_CACHE_DIR": bench.scratch / "uv"}
    caches |= {
        "PEX_ROOT": bench.scratch / "pex",
        "PATH": f"{envs.TOOLS}:{envs.peers()}:/usr/bin:/bin",
    }
    python = ["--python", envs.SYSTEM_PYTHON]
    pins = write(
        bench.scratch / "requirements.txt", envs.uv("pip", "freeze", "-p", envs.science_venv())
    )
    ours = pack(None, output / "env.tar.gz", "-f", *python)

    def cold():
        remove(venv)
        remove(caches["ENVPACK_CACHE"])
        output.mkdir()

    report_header("Work")
    for label, flag in {"no bytecode": "--no-compile", "bytecode": "--compile"}.items():
        by_hand = f'uv venv -q -p "$0" "$1" && uv pip install -q -p "$1" -r "$2" {flag}-bytecode && venv-pack -q -p "$1" -o "$3"'
        commands = {
            "envpack --from": [*ours, "--from", pins, flag],
            "uv and venv-pack": [
                "sh",
                "-c",
                by_hand,
                envs.SYSTEM_PYTHON,
                venv,
                pins,
                output / "env.tar.gz",
            ],
            "PEX": ["pex", *python, "-r", pins, flag, "-o", output / "env.pex"],
        }
        if flag == "--no-compile":
            bench.once(commands["PEX"], output, cold, **caches)
        results = bench.race(
            commands, output, rounds=3 if flag == "--no-compile" else 1, prepare=cold, **caches
        )
        cached = bench.race(
            {"envpack --from, cached": commands["envpack --from"]}, output, **caches
        )
        report(label, results | cached)

    write(
        project / "pyproject.toml",
        '[project]\nname = "job"\nversion = "1"\n[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n',
    )
    shutil.copy(pins, project)
    commands = {
        "envpack --from --split": [*ours, "--from", project, "--split"],
        "PEX": ["pex", *python, "-r", pins, "--project", project, "-o", output / "env.pex"],
    }

    def edit():
        write(project / "job/__init__.py", f"TIME = {time.time()}\n")

    report("an edit", bench.race(commands, prepare=edit, **caches))
