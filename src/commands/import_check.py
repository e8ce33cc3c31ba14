"""Imports the modules named as arguments, then prints every code file in use, NUL-ended."""

import importlib
import os
import signal
import sys


def check_script(path: str) -> None:
    """Runs a script's imports and looks up the entry point's function, without calling it."""
    import ast

    with open(path, "rb") as file:
        script = ast.parse(file.read(), path)
    calls = [node.func for node in ast.walk(script) if isinstance(node, ast.Call)]
    script.body = [node for node in script.body if isinstance(node, (ast.Import, ast.ImportFrom))]
    sys.path.insert(0, os.path.dirname(path))
    names: dict[str, object] = {}
    exec(compile(script, path, "exec"), names)
    if not path.endswith("/.envpack/main.py"):
        return  # other scripts may guard a call, or give the name another meaning
    for call in calls:
        if not callable(eval(compile(ast.Expression(call), path, "eval"), names)):
            raise TypeError("it is not a function")


signal.alarm(600)  # an import that hangs must not hang the check
report = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
targets, sys.argv[1:] = sys.argv[1:], []
for target in targets:
    if os.path.isabs(target):
        check_script(target)
    else:
        importlib.import_module(target)

loaded = set()
for module in list(sys.modules.values()):
    path = getattr(module, "__dict__", {}).get("__file__")
    if isinstance(path, str) and os.path.isabs(path):
        loaded.add(os.fsencode(os.path.realpath(path)))
with open("/proc/self/maps", "rb") as maps:
    for line in maps:
        fields = line.rstrip(b"\n").split(None, 5)
        if len(fields) == 6 and b"x" in fields[1] and os.path.isfile(fields[5]):
            loaded.add(fields[5])
report.write(b"\0".join(sorted(loaded)))
report.close()
os._exit(0)  # threads that a package started must not keep this alive
