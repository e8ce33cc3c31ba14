"""Real packages give the same answers from the source and from a read-only extraction."""

import os

import pytest

from support import envs
from support.cache import cached, call
from support.product import bare, run, ship, write

pytestmark = pytest.mark.slow

CONDA_JOB = """
import hashlib, http.server, io, ssl, sys, threading, urllib.request
import matplotlib.figure, pyproj
from osgeo import osr
osr.UseExceptions()
print(pyproj.Transformer.from_crs(4326, 27700).transform(51.5, -0.12))
source, target = osr.SpatialReference(epsg=4326), osr.SpatialReference(epsg=3857)
print(osr.CoordinateTransformation(source, target).TransformPoint(51.5, -0.12))

figure, image = matplotlib.figure.Figure(), io.BytesIO()
figure.text(0.3, 0.5, "envpack $x^2$")
figure.savefig(image, format="png")
print(hashlib.sha256(image.getvalue()).hexdigest())

server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.prefix + "/etc/server.pem", sys.prefix + "/etc/server.key")
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.handle_request, daemon=True).start()
print(urllib.request.urlopen(f"https://127.0.0.1:{server.server_port}/").status)
"""

PYPI_JOB = """
import jupyter_client.manager, numpy, psycopg2, psycopg2.extensions, sys, xgboost
x = numpy.arange(200.0).reshape(100, 2)
print(xgboost.train({"nthread": 2}, xgboost.DMatrix(x, label=x[:, 0])).inplace_predict(x[:3]))
print(psycopg2.extensions.libpq_version(), psycopg2.extensions.parse_dsn("postgresql://u@h/db"))
manager, client = jupyter_client.manager.start_new_kernel(kernel_name="own")
reply = client.execute("", user_expressions={"p": "__import__('sys').prefix"}, reply=True, timeout=60)
print(reply["content"]["user_expressions"]["p"]["data"]["text/plain"] == repr(sys.prefix))
manager.shutdown_kernel(now=True)
"""


def answers_from_archive(env, job, tmp_path, *options):
    tree, _ = ship(env, tmp_path, *options)
    given = {"env": {"HOME": "/tmp"}, "mounts": [("/sys", "/sys")]}
    return bare(tree, "/job/env/bin/python", "-c", job, **given).stdout


def test_conda_forge(tmp_path):
    def make(env):
        envs.make_conda(env, "python=3.12", "pyproj", "gdal", "matplotlib-base")
        call("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "9999",
             "-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1",
             "-keyout", env / "etc/server.key", "-out", env / "etc/server.pem")  # fmt: skip
        store = (env / "ssl/cert.pem").resolve()
        write(store, store.read_bytes() + (env / "etc/server.pem").read_bytes())

    env = cached("geo", 1, make)
    activated = [envs.micromamba(), "run", "-p", env, "python", "-Bc", CONDA_JOB]
    offline = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--unshare-net",
        "env",
        "-i",
        f"HOME={tmp_path}",
        f"PATH={os.defpath}",
    ]
    expected = run(*offline, *activated).stdout
    assert len(expected.splitlines()) == 4 and expected.endswith("200\n")
    assert answers_from_archive(env, CONDA_JOB, tmp_path, "--include", "etc/server.key") == expected


def test_pypi(tmp_path):
    def make(env):
        envs.make_venv(env, "xgboost-cpu", "ipykernel", "psycopg2", "--no-binary", "psycopg2")
        call(env / "bin/python", "-m", "ipykernel", "install", "--sys-prefix", "--name", "own")

    env = cached("pypi-mix", 1, make)
    expected = run(env / "bin/python", "-Bc", PYPI_JOB, env={"HOME": tmp_path}).stdout
    assert len(expected.splitlines()) == 3 and expected.endswith("True\n")
    assert answers_from_archive(env, PYPI_JOB, tmp_path) == expected
