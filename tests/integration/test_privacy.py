"""Nothing private travels by any route, and all that the source imports does."""

import json
import random

import pytest

from support import envs
from support.cache import call
from support.product import (
    bare_python,
    envpack,
    envpack_json,
    extract,
    listing,
    secrets_in,
    ship,
    write,
)
from support.projects import git, record_editable, write_files, write_settings

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----\n"
PRIVATE_NAMES = [".env", ".env.prod", ".git/config", ".ssh/config", ".aws/credentials", ".netrc"]
PRIVATE_NAMES += [".npmrc", ".git-credentials", ".streamlit/secrets.toml", "id_ed25519"]
ROUTES = ["site", "link", "pth", "addsitedir", "pythonpath", "flat", "src", "setuptools", "cloned"]


class Planter:
    """Makes a project for each route, with marked modules and marked secrets in random places."""

    def __init__(self, seed, env, folder):
        self.draws = random.Random(seed)
        self.env, self.site, self.folder = env, envs.site_of(env), folder
        self.modules, self.count = [], 0

    def secret(self):
        self.count += 1
        return f"LEAK_{self.count}"

    def package(self, top, name, has_ignore_rules):
        folders = [name]
        for number in range(self.draws.randrange(1, 4)):
            folders.append(f"{self.draws.choice(folders)}/part{number}")
        for folder in folders:
            if folder == name or self.draws.random() < 0.7:
                write(top / folder / "__init__.py", "")
            module = self.draws.choice(["plain", "_version"])
            write(
                top / folder / f"{module}.py",
                "DATA = open(__file__.rpartition('/')[0] + '/.zattrs').read()",
            )
            write(top / folder / ".zattrs", "{}")
            self.modules.append(f"{folder}/{module}".replace("/", "."))
            self.plant(top / folder, has_ignore_rules)
            if has_ignore_rules and (top / folder / "__init__.py").exists():
                form = self.draws.choice(
                    ['PASSWORD = "{} "', 'DB = {{\n"PASSWORD": "{} "}}', "U = 'pg://me:{}@host'"]
                )
                write(top / folder / "local_settings.py", form.format(self.secret()))
        gone = write(top / name / "gone.py", f"KEY = '{self.secret()} '")
        call(self.env / "bin/python", "-m", "compileall", "-q", gone)
        gone.unlink() if self.draws.random() < 0.5 else gone.write_text("KEY = None")

    def plant(self, folder, has_ignore_rules):
        for name in self.draws.sample(PRIVATE_NAMES, 2):
            if name != ".git/config" or not has_ignore_rules:
                write(folder / name, self.secret())
        key = KEY.format(self.secret())
        write(folder / "deploy.pem", self.draws.choice([key, json.dumps({"private_key": key})]))
        outside = write(self.folder / f"home{self.count}/.aws/config", self.secret())
        (folder / "innocent").symlink_to(self.draws.choice([outside, outside.parent]))
        write(
            folder / "pip.conf", f"[global]\nindex-url = https://me:{self.secret()}@host/simple\n"
        )
        if has_ignore_rules:
            write(
                folder / self.draws.choice(["account.local.json", "cache/dump.csv"]), self.secret()
            )

    def route(self, route):
        name = f"by_{route}"
        root = self.env / "src" / name if route == "cloned" else self.folder / name
        top = {"site": self.site, "src": root / "src"}.get(route, root)
        self.package(top, name, route != "site")
        if route == "site":
            return
        rules = "*.local.json\ncache/\n_version.py\nlocal_*.py\n"
        has_history = self.draws.random() < 0.6
        write((root / name if route == "link" and not has_history else root) / ".gitignore", rules)
        if has_history:
            git(root, "init")
        write_files(root, {"local_settings.py": self.secret(), "data/people.csv": self.secret()})
        if route == "link":
            (self.site / name).symlink_to(root / name)
        elif route == "pth":
            write(self.site / f"{name}.pth", str(root))
        elif route == "addsitedir":
            write(self.site / f"{name}.pth", f"import sys; sys.path.append({str(root)!r})")
        elif route == "pythonpath":
            self.export("PYTHONPATH", root)
        elif route == "setuptools":
            more = f'[tool.setuptools.packages.find]\ninclude = ["{name}*"]'
            envs.uv_install(self.env, "-e", write_settings(root, "setuptools", name, more))
        else:
            envs.uv_install(self.env, "-e", write_settings(root, "hatchling", name))

    def export(self, name, value):
        with open(self.env / "bin/activate", "a") as script:
            script.write(f"export {name}={value}\n")


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.core), 1, 2, 3])
def test_random_projects(seed, venv, tmp_path):
    planter = Planter(seed, venv, tmp_path)
    for route in planter.draws.sample(ROUTES, len(ROUTES)):
        planter.route(route)
    planter.plant(venv, False)
    planter.export("HF_TOKEN", planter.secret())
    planter.export("GREETING", f"$(cat {write(tmp_path / 'outside', planter.secret())})")
    tree, messages = ship(venv, tmp_path, "--compress-level", "1")
    assert secrets_in(tmp_path / "env.tar.gz") == set()
    code = f"import {', '.join(planter.modules)}; print('imported')"
    assert call("bash", "-c", '. "$0/bin/activate"; python -Bc "$1"', venv, code) == "imported\n"
    assert bare_python(tree, code) == "imported"
    assert messages.count("--include PATH") == 1

    envpack("-p", venv, "--format", "py-files", "-o", tmp_path / "a.zip", "--compress-level", "0")
    assert b"LEAK_" not in (tmp_path / "a.zip").read_bytes()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.core
def test_ignore_rules_without_git_agree_with_git(seed, venv, tmp_path):
    draws = random.Random(seed)
    package = write(tmp_path / "project/demo/__init__.py", "").parent
    names = ["a", "b", "ab", "a.txt", "b c", "[a]"]
    folders = [package]
    for _ in range(12):
        folders.append(draws.choice(folders) / draws.choice(["d", "e", "de"]))
    parts = [*names, "d", "e", "*", "**", "*.txt", "?", "[ab]", "d*", "\\[a]"]
    for folder in folders:
        write_files(folder, dict.fromkeys(draws.sample(names, 4), ""))
    for folder in draws.sample(folders, 5):
        rules = [
            draws.choice(["", "", "!", "/", "#"])
            + "/".join(draws.choices(parts, k=draws.randint(1, 3)))
            + draws.choice(["", "", "/", " "])
            for _ in range(5)
        ]
        write(folder / ".gitignore", draws.choice(["\n", "\r\n"]).join(rules))
    record_editable(venv, "demo", package.parent, package.parent)
    write(package.parent / "pyproject.toml", "")
    git(package.parent, "init")
    options = ["--python-prefix", "/usr"]
    asked = envpack_json("-p", venv, "--dry-run", *options)
    assert "ignored by git" in {item["reason"] for item in asked["left_out"]}
    assert {file["path"] for file in asked["files"]} == listing(
        venv, *options, env={"PATH": "/nowhere"}
    )


def test_what_git_tracks_travels_and_an_outer_repository_has_no_say(venv, tmp_path):
    project = write_files(
        tmp_path / "home/project", {"demo/__init__.py": "", "demo/a.csv": "", "demo/b.csv": ""}
    )
    record_editable(venv, "demo", project, project)
    data = lambda: {path[-5:] for path in listing(venv) if path.endswith(".csv")}  # noqa: E731
    git(write(tmp_path / "home/.gitignore", "*").parent, "init")
    assert data() == {"a.csv", "b.csv"}
    git(write(project / ".gitignore", "*.csv").parent, "init")
    git(project, "add", "--force", "demo/a.csv")
    assert data() == {"a.csv"}


def test_a_packages_own_files_travel_whatever_their_names(venv, site):
    write_files(site, {"own/.env": "", "own/test.key": KEY.format("x"), "own/.netrc": ""})
    write(site / "p-1.dist-info/RECORD", "own/.env,,\nown/test.key,,\n")
    assert {path.split("/own/")[1] for path in listing(venv) if "/own/" in path} == {
        ".env",
        "test.key",
    }


def test_only_a_pattern_that_means_it_puts_a_private_file_back(tiny):
    write_files(tiny, {"conf/.env": "", "conf/a.pem": KEY.format("x"), "conf/b.txt": ""})
    packed = lambda *options: {p for p in listing(tiny, *options) if p.startswith("conf/")}  # noqa: E731
    assert packed("--include", "conf/*") == {"conf/b.txt"}
    assert packed("--exclude", "share/*", "--include", "*.pem") == {"conf/b.txt"}
    assert packed("--include", "*.pem", "--include", "*/.env") == {
        "conf/b.txt",
        "conf/a.pem",
        "conf/.env",
    }


@pytest.mark.core
def test_secret_variables(venv, tmp_path):
    outside = write(tmp_path / "outside.sh", "export PLAIN_NAME=LEAK_sourced")
    write(venv / ".env", "FROM_DOTENV=LEAK_dotenv")
    write(venv / "notes/excluded.txt", "LEAK_excluded")
    write(venv / "conda-meta/history", "# cmd: conda env config vars set MY_TOKEN=LEAK_history\n")
    write(venv / "share/jupyter/kernels/k/kernel.json", '{"env": {"API_TOKEN": "LEAK_kernel"}}')
    write(venv / "share/version", "seven")
    state = {"HF_TOKEN": "LEAK_state", "DB": "postgresql://me:LEAK_url@host/x", "MAX_TOKENS": "5"}
    write(venv / "conda-meta/state", json.dumps({"env_vars": state}))
    script = f""". {outside}; set -a; . "$CONDA_PREFIX/.env"; set +a
password=LEAK_local
export DSN="me/$password" HEADER="Bearer $HF_TOKEN" MODE=fast
export NOTES=$(cat "$CONDA_PREFIX/notes/excluded.txt")
export OWN=$(< "$CONDA_PREFIX/share/version")
export FROM_HOME="x $(cat ~/.token)"
export CORES=$(nproc 2>&1) PARENT=$(dirname "$HOME")/shared
export SSHPASS=LEAK_ssh https_proxy=me:LEAK_proxy@proxy:3128
"""
    write(venv / "etc/conda/activate.d/a.sh", script)
    write(venv / "etc/conda/activate.d/a.fish", "set -gx API_KEY LEAK_fish")
    tree, messages = ship(venv, tmp_path, "--exclude", "notes/*")
    assert secrets_in(tmp_path / "env.tar.gz") == set()
    seen = json.loads(bare_python(tree, "import json, os; print(json.dumps(dict(os.environ)))"))
    assert [seen[name] for name in ("MODE", "OWN", "MAX_TOKENS", "DB")] == [
        "fast",
        "seven",
        "5",
        "postgresql://me@host/x",
    ]
    for name in (
        "PLAIN_NAME",
        "FROM_DOTENV",
        "DSN",
        "HEADER",
        "NOTES",
        "HF_TOKEN",
        "FROM_HOME",
        "CORES",
        "PARENT",
    ):
        assert name in messages and name not in seen

    tree, _ = ship(venv, tmp_path / "again", "--include-variable", "HF_TOKEN")
    assert bare_python(tree, "import os; print(os.environ['HF_TOKEN'])") == "LEAK_state"


@pytest.mark.parametrize("option", [["--exclude-package", "jdk"], ["--exclude", "*/a.sh"]])
def test_excluding_a_script_excludes_its_variables(option, tiny, tmp_path):
    scripts = {"a.sh": "export JAVA_HOME=/jvm LIST=$LIST:a", "b.sh": "export LIST=$LIST:b"}
    write_files(tiny / "etc/conda/activate.d", scripts)
    write(tiny / "conda-meta/jdk-1-0.json", '{"files": ["etc/conda/activate.d/a.sh"]}')
    tree, _ = ship(tiny, tmp_path, *option)
    code = '. "$0/bin/activate"; echo "${JAVA_HOME-unset} $LIST"'
    assert call("env", "-i", "bash", "-c", code, tree) == "unset :b\n"


@pytest.mark.parametrize("mode", ["timestamp", "checked-hash", "unchecked-hash"])
def test_bytecode_of_changed_or_excluded_sources(mode, venv, site, tmp_path):
    for name in ("edited", "excluded", "legacy"):
        source = write(site / f"{name}.py", f"KEY = 'LEAK_{name} '")
        beside = ["-b"] if name == "legacy" else []
        call(venv / "bin/python", "-m", "compileall", "--invalidation-mode", mode, *beside, source)
    write(site / "edited.py", "KEY = None")
    call(venv / "bin/python", "-m", "compileall", "-b", write(site / "only.py", "V = 1"))
    (site / "only.py").unlink()
    tree, _ = ship(venv, tmp_path, "--exclude", "*/excluded.py", "--exclude", "*/legacy.py")
    assert secrets_in(tmp_path / "env.tar.gz") == set()
    assert bare_python(tree, "import only; print(only.V)") == "1"


def test_cache_paths_are_blanked(packed, tmp_path):
    source = envs.small_conda()
    tree = extract(packed(source), tmp_path / "out")
    for path in source.glob("conda-meta/*.json"):
        record = json.loads(path.read_text())
        record.update(extracted_package_dir="", package_tarball_full_path="")
        record["link"]["source"] = ""
        assert json.loads((tree / "conda-meta" / path.name).read_text()) == record
