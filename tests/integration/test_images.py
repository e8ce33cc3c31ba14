"""Container images, as the real tools read them."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import envs
from support.product import envpack, envpack_json, run, write
from support.projects import record_editable
from support.servers import serving


def skopeo(*arguments):
    return run("skopeo", "--insecure-policy", *arguments).stdout


def unpacked(source, folder):
    skopeo("copy", "--src-tls-verify=false", source, f"oci:{folder}-layout:x")
    run("umoci", "unpack", "--rootless", "--image", f"{folder}-layout:x", folder)
    return folder


def in_container(bundle, *command):
    """Runs the image's own command, or another, as a user with no rights in its read-only root."""
    process = json.loads((bundle / "config.json").read_text())["process"]
    root = ["bwrap", "--unshare-all", "--uid", "4242", "--clearenv"]
    for item in (bundle / "rootfs").iterdir():
        root += ["--ro-bind", item, f"/{item.name}"]
    for variable in process["env"]:
        root += ["--setenv", *variable.split("=", 1)]
    return run(
        *root, "--proc", "/proc", "--dev", "/dev", "--chdir", "/", *(command or process["args"])
    ).stdout


@pytest.fixture
def base(tmp_path):
    write(tmp_path / "root/bin/busybox", Path(shutil.which("busybox")).read_bytes(), 0o755)
    image = f"{tmp_path}/base:one"
    run("umoci", "init", "--layout", tmp_path / "base")
    run("umoci", "new", "--image", image)
    run("umoci", "insert", "--rootless", "--image", image, tmp_path / "root", "/")
    options = ["--config.user=185", "--config.env=KEPT=yes", "--config.env=PATH=/bin"]
    run("umoci", "config", "--image", image, *options, "--config.entrypoint=/bin/busybox")
    run("umoci", "gc", "--layout", tmp_path / "base")
    return tmp_path / "base"


def test_a_push_after_an_edit_sends_one_layer(venv, tmp_path):
    envs.uv_install(venv, "pygments")
    record_editable(venv, "demo", tmp_path / "project", tmp_path / "project")
    settings = "version: 0.1\nstorage: {{filesystem: {{rootdirectory: {}}}}}\nhttp: {{addr: '127.0.0.1:{}'}}\n"
    store = tmp_path / "registry"
    with serving(
        lambda port: [
            "docker-registry",
            "serve",
            write(tmp_path / "r.yml", settings.format(store, port)),
        ]
    ) as port:
        name, blobs = f"127.0.0.1:{port}/team/job:1", []
        for version in (1, 2):
            write(tmp_path / "project/demo.py", f"def main(): print({version})\n")
            options = ["--format", "oci", "--tag", name, "--entry-point", "demo:main", "-f"]
            [push] = envpack_json(venv, *options, cwd=tmp_path)["settings"]
            run("sh", "-c", f"{push} --dest-tls-verify=false --insecure-policy", cwd=tmp_path)
            blobs.append(set(store.rglob("data")))
            run(venv / "bin/python", "-c", "import pygments.lexers, demo")
            (envs.site_of(venv) / "pygments/__init__.py").touch()
        bundle = unpacked(f"docker://{name}", tmp_path / "bundle")
    sent = blobs[1] - blobs[0]  # a layer, the settings and the manifest
    assert len(sent) == 3 and sum(path.stat().st_size for path in sent) < 10_000
    assert in_container(bundle) == "2\n"
    assert "Pygments" in in_container(bundle, "pygmentize", "-V")


def test_base_keeps_its_settings(base, venv, tmp_path):
    skopeo("copy", f"oci:{base}:one", f"oci-archive:{tmp_path}/base.tar")
    for number, given in enumerate([base, f"{base}:one", tmp_path / "base.tar"]):
        envpack(venv, "-o", tmp_path / f"{number}.oci.tar", "--base", given, "-j", str(number + 1))
    assert len({path.read_bytes() for path in tmp_path.glob("*.oci.tar")}) == 1
    settings = json.loads(skopeo("inspect", "--config", f"oci-archive:{tmp_path}/0.oci.tar"))
    assert settings["config"] == {
        "User": "185",
        "Entrypoint": ["/bin/busybox"],
        "Env": ["KEPT=yes", "PATH=/opt/env/bin:/bin"],
    }
    bundle = unpacked(f"docker-archive:{tmp_path}/0.oci.tar", tmp_path / "bundle")
    assert in_container(bundle, "busybox", "env", "python", "-c", "import ssl; print(1)") == "1\n"


def test_bad_bases_are_refused_by_name(base, tiny, tmp_path):
    def failure(given):
        return envpack(tiny, "-o", tmp_path / "a.oci.tar", "--base", given, status=1).stderr

    run("umoci", "config", "--image", f"{base}:one", "--tag", "arm", "--architecture", "arm64")
    assert f"{base}: is an image for linux/arm64" in failure(f"{base}:arm")
    layer = max((base / "blobs/sha256").iterdir(), key=os.path.getsize)
    write(layer, layer.read_bytes()[:-1] + b"!")
    assert f"has a damaged blob: sha256:{layer.name}" in failure(base)
    assert "is not an OCI image" in failure(layer) and not (tmp_path / "a.oci.tar").exists()


@pytest.mark.slow
@pytest.mark.parametrize("has_base", [False, True])
@pytest.mark.parametrize("make", [envs.reference_conda, envs.science_venv])
def test_pandas(make, has_base, base, tmp_path):
    envpack(make(), "-o", tmp_path / "a.oci.tar", *(["--base", base] if has_base else []))
    bundle = unpacked(f"oci-archive:{tmp_path}/a.oci.tar", tmp_path / "bundle")
    code = "import pandas, ssl; assert ssl.create_default_context().get_ca_certs(); print(pandas.Series([20, 22]).sum())"
    assert in_container(bundle, "python", "-c", code) == "42\n"


@pytest.mark.core
def test_unchanged_layers_are_copied(venv, site, tmp_path):
    record_editable(venv, "demo", tmp_path / "project", tmp_path / "project")
    output, fresh = tmp_path / "a.oci.tar", tmp_path / "fresh.oci.tar"

    def share_reused(*options):
        result = envpack_json(venv, "-fo", output, *options)
        envpack(venv, "-fo", fresh, "--reuse", "none", *options)
        assert output.read_bytes() == fresh.read_bytes()
        return result["reused"] / result["size"]

    write(tmp_path / "project/demo.py", "A = 1")
    assert share_reused() == 0
    write(tmp_path / "project/demo.py", "A = 2")
    assert share_reused() > 0.99
    write(site / "added.bin", os.urandom(1 << 20))
    assert 0 < share_reused() < 0.99
    data = output.read_bytes()
    write(output, data[: len(data) // 2] + bytes(1000) + data[len(data) // 2 + 1000 :])
    assert share_reused() == 0
    assert share_reused("--compress-level", "1") == 0
