"""Real executors, given exactly the settings that envpack prints."""

import json
import os
import shlex
from pathlib import Path

import pytest

from support import envs, spark
from support.cache import PROJECT
from support.product import ENVPACK, bare, bare_python, envpack_json, glibc_mounts, run, write
from support.projects import record_editable, write_settings
from support.release import built_release

JOBS = Path(__file__).parent / "jobs"
ENVIRONMENTS = {"venv": envs.science_venv, "conda": envs.reference_conda}
slow = pytest.mark.slow
BOTH_SPARKS = pytest.mark.parametrize("version", [spark.SPARK_4, spark.SPARK_3], ids=["4", "3.5"])


def settings(env, output, *options, program=ENVPACK):
    """Packs, and returns the printed settings with the test's job in place of app.py."""
    report = json.loads(run(program, "-p", env, "-o", output, *options, "--json").stdout)
    return "\n".join(report["settings"]).replace("app.py", "job.py")


@pytest.mark.parametrize(
    "version", [spark.SPARK_4, pytest.param(spark.SPARK_3, marks=slow)], ids=["4", "3.5"]
)
@pytest.mark.parametrize("kind", [pytest.param("venv", marks=slow), "conda"])
def test_archives(kind, version, tmp_path):
    env = ENVIRONMENTS[kind]()
    cluster = spark.Cluster(spark.driver_for(env, version), tmp_path, hide=[env])
    assert f"RESULT 9900 {kind} " in cluster.shell(settings(env, tmp_path / "it's here.tar.gz"))


@slow
@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_installed_envpack_runs_the_job(source, tmp_path):
    requirement = built_release().wheel if source == "wheel" else f"git+file://{PROJECT}"
    installed, env = envs.make_venv(tmp_path / "tool", requirement), envs.science_venv()
    script = settings(env, tmp_path / "app.tar.gz", "--split", program=installed / "bin/envpack")
    cluster = spark.Cluster(spark.driver_for(env), tmp_path, hide=[env])
    cluster.hidden.append(PROJECT)
    assert "RESULT 9900 venv " in cluster.shell(script)


@slow
def test_workers_on_an_old_glibc(tmp_path):
    env = envs.science_venv()
    cluster = spark.Cluster(spark.driver_for(env), tmp_path, hide=[env])
    # Java needs this host's glibc, so only the workers get the old system.
    root = ["bwrap", *glibc_mounts("2.17"), "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    root += ["--bind", tmp_path, tmp_path, "--ro-bind", cluster.driver, cluster.driver]
    python = shlex.join(map(str, [*root, "./environment/bin/python"]))
    wrapper = write(tmp_path / "old-python", f'#!/bin/sh\nexec {python} "$@"\n', 0o755)
    script = settings(env, tmp_path / "env.tar.gz").replace(
        "pyspark.python=./environment/bin/python", f"pyspark.python={wrapper}"
    )
    assert "RESULT 9900 venv+glibc " in cluster.shell(script)


@slow
@BOTH_SPARKS
@pytest.mark.parametrize("master", ["local[2]", "local-cluster[2,1,1024]"])
@pytest.mark.parametrize("output", ["env.tar.gz", "app.tar.gz --split", "app.run --split"])
def test_printed_settings(output, master, version, tmp_path):
    env = envs.science_venv()
    cluster = spark.Cluster(spark.driver_for(env, version), tmp_path, hide=[env])
    with open(cluster.home / "conf/spark-defaults.conf", "a") as site:
        site.write(f"spark.master {master}\nspark.pyspark.python {cluster.driver}/bin/python\n")
    name, *options = output.split()
    script = settings(env, tmp_path / "dist" / name, "-f", *options)
    assert "RESULT 9900 venv " in cluster.shell(script)


@slow
def test_edit_pack_and_submit(venv, tmp_path):
    record_editable(venv, "demo", tmp_path / "project", tmp_path / "project")
    cluster = spark.Cluster(spark.driver_for(venv), tmp_path, hide=[venv])
    cluster.hidden.append(tmp_path / "project")
    seen = []
    for version in range(5):
        write(tmp_path / "project/demo.py", f"VERSION = {version}\n")
        script = settings(venv, tmp_path / "app.tar.gz", "--split", "-f")
        output = cluster.shell(script.replace("job.py", f"{JOBS}/version_job.py"))
        seen += [line.split()[1:] for line in output.splitlines() if line.startswith("RESULT")]
    assert seen == [[str(version), seen[0][1]] for version in range(5)]


def test_uv_project(tmp_path):
    project = write_settings(
        tmp_path / "project", "hatchling", more='dependencies = ["pandas<3", "pyarrow"]'
    )
    write(project / "src/demo/__init__.py", "")
    envs.uv("sync", "-p", envs.SYSTEM_PYTHON, cwd=project)
    env = project / ".venv"
    cluster = spark.Cluster(spark.driver_for(env), tmp_path, hide=[env])
    cluster.hidden.append(project)
    output = cluster.shell(settings(env, tmp_path / "app.tar.gz", "--split") + " demo")
    assert "RESULT 9900 " in output and "/lib/envpack/demo/src/demo/__init__.py" in output


@slow
@BOTH_SPARKS
def test_executable_and_py_files(version, venv, tmp_path):
    env = envs.science_venv()
    envs.uv_install(venv, "idna")
    cluster = spark.Cluster(spark.driver_for(env, version), tmp_path, hide=[env, venv])
    py_files = settings(venv, tmp_path / "deps.zip", "--format", "py-files").split(maxsplit=1)[1]
    script = settings(env, tmp_path / "env.run").replace("job.py", py_files) + " idna"
    output = cluster.shell(script)
    assert "RESULT 9900 venv " in output and "/deps.zip/idna/__init__.py" in output


@slow
def test_connect_sessions_with_different_environments(tmp_path):
    conda = envs.conda(
        "connect-conda", f"python={spark.python_version(envs.science_venv())}", "pandas", "pyarrow"
    )
    venv = envs.science_venv()
    cluster = spark.Cluster(spark.driver_for(venv), tmp_path, hide=[conda, venv])
    for name, env, output, *options in [
        ("a", conda, "a/env.tar.gz"),
        ("b", venv, "b/env.tar.gz"),
        ("c", venv, "env.run"),
        ("d", conda, "d/app.tar.gz", "--split"),
    ]:
        printed = settings(env, tmp_path / output, "--for", "connect", "-f", *options)
        write(tmp_path / f"{name}.txt", printed)
    output = cluster.shell(spark.CONNECT_SERVER + "python connect_job.py [a-d].txt")
    results = [line.split()[1:3] for line in output.splitlines() if line.startswith("RESULT")]
    assert results == [["9900", kind] for kind in ("conda", "venv", "venv", "conda")]


@pytest.mark.parametrize(
    "version", [spark.SPARK_4, pytest.param(spark.SPARK_3, marks=slow)], ids=["4", "3.5"]
)
@pytest.mark.parametrize("suffix", ["tar.gz", pytest.param("zip", marks=slow)])
def test_yarn_localizer(suffix, version, tmp_path):
    archive = tmp_path / f"env.{suffix}"
    envpack_json("-p", envs.small_conda(), "-o", archive)
    jars = envs.site_of(spark.driver_for(envs.reference_conda(), version)) / "pyspark/jars/*"
    java = [*spark.isolated([]), spark.JAVA_HOME / "bin/java", "-cp", jars, JOBS / "Localize.java"]
    tree = Path(run(*java, archive, tmp_path / "cache").stdout.splitlines()[-1])
    assert (tree / "lib/python3.12/os.py").stat().st_mode & 0o777 == 0o500
    at = "/yarn/" + "container_e01_1700000000000_0001_01_000002/" * 3 + "environment"
    code = "import six, ssl; print(len(ssl.create_default_context().get_ca_certs()) > 0)"
    assert bare_python(tree, code, at=at) == "True"
    assert "site-packages/pip" in bare(tree, f"{at}/bin/pip", "--version", at=at).stdout
    run("chmod", "-R", "u+w", tmp_path)


@slow
@BOTH_SPARKS
def test_yarn_localizer_with_a_split_archive(version, tmp_path):
    result = envpack_json(envs.small_conda(), "-o", tmp_path / "app.tar.gz", "--split")
    jars = envs.site_of(spark.driver_for(envs.reference_conda(), version)) / "pyspark/jars/*"
    java = [*spark.isolated([]), spark.JAVA_HOME / "bin/java", "-cp", jars, JOBS / "Localize.java"]
    container = tmp_path / "node/container"
    container.mkdir(parents=True)
    for number, file in enumerate(result["outputs"]):
        place = run(*java, file["path"], tmp_path / f"node/{number}").stdout.splitlines()[-1]
        (container / (Path(place).name if number else "environment")).symlink_to(place)
    python = container / "environment/bin/python"
    assert bare(container.parent, python, "-c", "import six", at=container.parent).stderr == ""
    run("chmod", "-R", "u+w", tmp_path)


@slow
def test_flink(tmp_path):
    env = envs.conda("flink", "python=3.11", pip=("apache-flink",))
    line = settings(
        env,
        tmp_path / "env.tar.gz",
        "--for",
        "flink",
        "--exclude-package",
        "apache-flink-libraries",
    )
    # The client and the local cluster come from an extracted copy, so the source can be hidden.
    envpack_json("-p", env, "-o", tmp_path / "client", "--format", "no-archive")
    home = envs.site_of(tmp_path / "client") / "pyflink"
    options = f"-t local -Drest.bind-address=127.0.0.1 -pyclientexec {tmp_path}/client/bin/python"
    script = line.replace("flink run", f"{home}/bin/flink run {options}").replace(
        "job.py", f"{JOBS}/flink_job.py"
    )
    given = {"JAVA_HOME": spark.JAVA_HOME, "HOME": tmp_path, "PATH": "/usr/bin:/bin"}
    given["_python_worker_execution_mode"] = "process"  # else a local job runs in the client
    output = run(*spark.isolated([env]), "bash", "-c", script, env=given, cwd=tmp_path).stdout
    [(_, answer, program, library)] = [
        line.split() for line in output.splitlines() if line.startswith("RESULT")
    ]
    view = Path(program).parents[1]
    assert answer == "42" and library.startswith(f"{view}/lib/")
    assert os.readlink(view / ".envpack/tree").endswith("/python-archives/environment")
