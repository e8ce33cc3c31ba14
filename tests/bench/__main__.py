import argparse
import os
import sys
import tempfile
import traceback
from pathlib import Path

from bench import chart, commands, growth, packing, shipping
from bench.timing import Bench
from support.cache import call

SECTIONS = {
    "first-task": shipping.first_task,
    "split": shipping.split,
    "lock": shipping.from_lock,
    "image": shipping.image,
    "pack": packing.default_level,
    "repack": packing.repack,
    "formats": packing.formats,
    "read": commands.reading,
    "options": commands.slim_and_compile,
    "start": commands.start_up,
    "launcher": commands.launcher,
    "python": commands.python_package,
    "growth": growth.growth,
}

parser = argparse.ArgumentParser(prog="tests/bench/run")
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"default: {' '.join(SECTIONS)}")
parser.add_argument("--chart", type=Path, help="also draw the pack section as an SVG file")
parser.add_argument("--scratch", default="/dev/shm", help="where outputs go; needs 12 GB")
arguments = parser.parse_args()
if unknown := set(arguments.sections) - set(SECTIONS):
    parser.error(f"no such section: {', '.join(unknown)}")

facts = dict(line.split(":", 1) for line in call("lscpu").splitlines())
print(f"{facts['Model name'].strip()}, {len(os.sched_getaffinity(0))} cores")
failed = []
with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
    for name in arguments.sections or SECTIONS:
        print(f"\n### {name}\n")
        # A run takes over half an hour, so one section's failure must not cost the others.
        try:
            results = SECTIONS[name](Bench(Path(scratch)))
        except Exception:
            traceback.print_exc()
            failed.append(name)
            continue
        if name == "pack" and arguments.chart:
            arguments.chart.write_text(chart.draw(results))
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
