"""Whole commands, timed in turns so that noise falls on all of them alike."""

import os
import shutil
import statistics
import time
from dataclasses import dataclass

from support.cache import call
from support.product import ENVPACK, run


@dataclass
class Result:
    seconds: float
    peak_mb: float
    size_mb: float

    def cost(self):
        return f"{self.seconds:.2f} s, {self.peak_mb:.0f} MB"


def remove(path):
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def size_of(path):
    paths = path.rglob("*") if path.is_dir() else [path] if path.exists() else []
    return sum(p.lstat().st_size for p in paths if not p.is_dir())


def row(*cells):
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def header(*cells):
    row(*cells)
    print("|" + "---|" * len(cells))


class Bench:
    def __init__(self, scratch):
        self.scratch = scratch
        for leftover in scratch.iterdir():
            remove(leftover)

    def forget(self):
        """Empties envpack's cache, so that the next pack is a first one."""
        remove(self.scratch / "cache")

    def once(self, command, output=None, prepare=None, **variables):
        if output:
            remove(output)
        if prepare:
            prepare()
        peak = self.scratch / "peak"
        start = time.perf_counter()
        run(
            "/usr/bin/time",
            "-o",
            peak,
            "-f",
            "%M",
            *command,
            env={"TMPDIR": self.scratch, "ENVPACK_CACHE": self.scratch / "cache", **variables},
        )
        seconds = time.perf_counter() - start
        return Result(
            seconds, int(peak.read_text()) * 1024 / 1e6, size_of(output) / 1e6 if output else 0
        )

    def race(self, commands, output=None, rounds=3, **options):
        """The median run of each named command, after one run of the first to warm the caches."""
        self.once(next(iter(commands.values())), output, **options)
        runs = {name: [] for name in commands}
        for _ in range(rounds):
            for name, command in commands.items():
                runs[name].append(self.once(command, output, **options))
        return {
            name: sorted(r, key=lambda one: one.seconds)[len(r) // 2] for name, r in runs.items()
        }


def milliseconds(commands, rounds=60, **variables):
    """For commands too quick for Bench: medians, with as little as possible around the process."""
    runs = {name: [] for name in commands}
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    given = {"PATH": os.defpath, **{name: str(value) for name, value in variables.items()}}
    for _ in range(rounds):
        for name, command in commands.items():
            start = time.perf_counter()
            _, status = os.waitpid(
                os.posix_spawn(command[0], command, given, file_actions=quiet), 0
            )
            runs[name].append((time.perf_counter() - start) * 1000)
            assert status == 0, command
    return {name: statistics.median(times) for name, times in runs.items()}


def pack(env, output, *options, threads=2):
    return [ENVPACK, "-q", "-j", str(threads), *([env] if env else []), "-o", output, *options]


def packed(env, output, *options):
    call(*pack(env, output, "-f", *options))
    return output


def tar_through(compressor, env, output):
    return ["bash", "-o", "pipefail", "-c", f'tar c -C "$0" . | {compressor} >"$1"', env, output]


def report(label, results):
    """The first result is envpack's; each row says how many times as long the command took."""
    ours = next(iter(results.values()))
    for name, result in results.items():
        size = f"{result.size_mb:.1f}" if result.size_mb else ""
        row(
            label,
            name,
            f"{result.seconds:.2f}",
            f"{result.seconds / ours.seconds:.2f}x",
            size,
            f"{result.peak_mb:.0f}",
        )


def report_header(first="Input"):
    header(first, "Command", "Seconds", "Ratio", "Size, MB", "Peak, MB")
