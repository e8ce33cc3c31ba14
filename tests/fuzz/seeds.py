"""Writes a few well-formed inputs for each fuzz target into the folder given."""

import hashlib
import json
import struct
import subprocess
import sys
import tarfile
import zlib
from pathlib import Path

corpus = Path(sys.argv[1])
corpus.mkdir(exist_ok=True)
fixture = Path(__file__).parents[1] / "fixtures/format-1.tar.gz"


def add(target, *inputs):
    (corpus / target).mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (corpus / target / f"seed-{number}").write_bytes(data)


def binary(*flags):
    output = corpus / "binary"
    command = ["gcc", "-g", "-xc", "-", "-o", output, "-Wl,-z,noseparate-code,-z,norelro", *flags]
    subprocess.run(command, input=b'int puts(const char*); int main() { puts(""); }', check=True)
    return output.read_bytes()


def deflated(data, level):
    deflater = zlib.compressobj(level, wbits=-15, memLevel=1)
    return deflater.compress(data) + deflater.flush()


def tar_member(name, data):
    info = tarfile.TarInfo(name)
    info.size = len(data)
    return info.tobuf(tarfile.GNU_FORMAT) + data + bytes(-len(data) % 512)


with tarfile.open(fixture) as tar:
    manifest = tar.extractfile(".envpack/manifest.json").read()

add(
    "elf",
    binary(),
    binary("-no-pie"),
    binary("-shared", "-fPIC", "-Wl,-rpath,/a/long/enough/path/lib"),
)
add("deflate", *(deflated(manifest, level) for level in (0, 1, 9)), deflated(b"aaaaaa", 6))
first, second = tar_member("a" * 120, b"x" * 700), tar_member(".envpack/manifest.json", manifest)
wishes = struct.pack("<12I", 1536, 0, 0, 0, len(first) - 1536, 1, 0, 0, len(second), 0, 0, 0)
add("index", b"\x0a" + wishes + first + second + tar_member(".envpack/index", bytes(1024))[:512])
add("manifest", manifest)


def zstd(data, *options):
    return subprocess.run(
        ["zstd", "-c", *options], input=data, capture_output=True, check=True
    ).stdout


frames = [zstd(first, "--no-check"), zstd(second, "--no-check"), zstd(bytes(1024))]
body = struct.pack("<4Q", 0, len(frames[0]), len(frames[0] + frames[1]), 3) + b"envpack frames 1"
add("zstd_index", b"".join(frames) + struct.pack("<2I", 0x184D2A50, len(body)) + body)

halves = []
for path in (fixture.with_name("format-2.tar.gz"), *fixture.parent.glob("dependencies-*")):
    command = ["tar", "-xOf", path, ".envpack/manifest.json"]
    text = subprocess.run(command, capture_output=True, check=True).stdout
    halves.append(json.dumps(json.loads(text)).encode())  # which ends the checksum's hold on it
add("parts", b"\0".join(halves))

blobs = []


def blob(document):
    data = json.dumps(document).encode()
    digest = hashlib.sha256(data).hexdigest()
    blobs.append(tar_member(f"blobs/sha256/{digest}", data))
    return {"digest": f"sha256:{digest}"}


config = blob({"os": "linux", "architecture": "amd64", "rootfs": {"diff_ids": ["x"]}})
index = {"manifests": [blob({"manifests": [blob({"config": config, "layers": [blob("")]})]})]}
add("base_image", tar_member("index.json", json.dumps(index).encode()) + b"".join(blobs))
add("small_texts", b".\0null/zero/\0", b"localhost:5000/team/job:1.0")
add("pyvenv_cfg", b"\xef\xbb\xbfhome = /usr/bin\r\n\nPrompt = a=b\n")
add(
    "shebang",
    b"#!/a b/bin/python -E\n",
    b"#!/usr/bin/env -S python -u\n",
    b"#!/bin/sh\n'''exec' \"/a b/python\" \"$0\" \"$@\"\n' '''\n",
    b"#!/bin/sh\n'''exec' \"$(dirname -- \"$0\")\"/'python' \"$0\" \"$@\"\n' '''\n",
)
add(
    "python_text",
    b"from .a import (b as c, d)\nimport e.f, g\nopen('data/x.csv'); P = \"/usr/lib\"\n",
    b"ctypes.CDLL('libmagic.so.1'); find_library(\"magic\"); ffi.dlopen('x')\n",
)
add("package_metadata", b"a_b-1.0.dist-info", b"a-b-1-h0.json", b'"a,""b",sha256=x,1\r\nc,,\n')
add(
    "secrets",
    b"index-url = https://me:pw@host/t/token/x?sig=1&a=b#c\nproxy: me:pw@host:80\ntoken = abc\n",
    b"export HF_TOKEN='abc'; U=jdbc:x://h;password=y\n-----BEGIN RSA PRIVATE KEY-----\nAAAA\n",
)
add("git_ignore", b"a/b/c.txt\n# note\n/a/**/*.txt\n!c.[a-z]xt\nb/\n\\#x\\ \n")
add("prefix", b"x=/old/env/bin:/old/env/link/lib\n", b"\x7fELF\0/old/env/a:/old/env/b\0\0\0\0")
