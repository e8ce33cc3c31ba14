"""Added by envpack: gives Python what activation would. ENVPACK_NO_HOOK=1 turns it off.

It runs at every start, so it imports nothing new, and it keeps every value that is set.
"""

import os
import sys

HOST_STORES = (
    b"/etc/ssl/certs/ca-certificates.crt",
    b"/etc/pki/tls/certs/ca-bundle.crt",
    b"/etc/ssl/ca-bundle.pem",
    b"/etc/ssl/cert.pem",
)


def find_root(way_up: bytes) -> bytes:
    return os.path.abspath(os.path.join(os.path.dirname(os.fsencode(__file__)), way_up))


def value_of(name: bytes) -> bytes:
    """A variable's value. A worker starts with no shell, and may lack those that a login sets."""
    try:
        if name == b"PWD":
            return os.getcwdb()
        if name == b"UID":
            return b"%d" % os.getuid()
        if name in os.environb or name not in (b"HOME", b"USER", b"LOGNAME", b"HOSTNAME"):
            return os.environb.get(name, b"")
        if name == b"HOSTNAME":
            return os.fsencode(os.uname().nodename)
        import pwd

        account = pwd.getpwuid(os.getuid())
        return os.fsencode(account.pw_dir if name == b"HOME" else account.pw_name)
    except (KeyError, OSError):
        return b""


def fill(template: bytes, root: bytes, own_name: bytes = b"", own_value: bytes = b"") -> bytes:
    """A template holds texts and variables' names in turn. The empty name stands for the root."""
    pieces = template.split(b"\0")
    known = {own_name: own_value, b"": root}
    pieces[1::2] = [known[name] if name in known else value_of(name) for name in pieces[1::2]]
    return b"".join(pieces)


def set_variable(name: bytes, template: bytes, if_set: bytes, root: bytes) -> None:
    if if_set and all(value_of(other) for other in if_set.split(b"\0")[1::2] if other):
        template = if_set
    old = os.environb.get(name)
    # A list such as LD_LIBRARY_PATH is extended, but not again in each child process.
    added = fill(template, root, name, b"\0").split(b"\0")
    if old is None or (len(added) > 1 and not all(part.strip(b": ") in old for part in added)):
        os.environb[name] = fill(template, root)


def activate(
    root: bytes, variables: "dict[bytes, tuple[bytes, bytes]]", folders: "list[bytes]"
) -> None:
    for name, (template, if_set) in variables.items():
        set_variable(name, template, if_set, root)
    if b"PYTHONPATH" in variables:
        # These come after the job's own PYTHONPATH and before the standard library.
        stdlib = os.path.dirname(os.__file__)
        at = sys.path.index(stdlib) if stdlib in sys.path else len(sys.path)
        listed = fill(variables[b"PYTHONPATH"][0], root, b"PYTHONPATH").split(b":")
        entries = dict.fromkeys(os.path.abspath(os.fsdecode(entry)) for entry in listed if entry)
        sys.path[at:at] = [entry for entry in entries if entry not in sys.path]
    # Appended, so that the host's own kinit or hdfs still wins.
    search = os.environb.get(b"PATH", os.fsencode(os.defpath))
    for folder in (os.path.join(root, name) for name in folders):
        if folder not in search.split(b":"):
            search = search + b":" + folder if search else folder
    os.environb[b"PATH"] = search


def find_time_zones(bundled: bytes) -> None:
    """For C code; zoneinfo has the folder from sysconfig."""
    if not os.path.isdir("/usr/share/zoneinfo"):
        os.environb.setdefault(b"TZDIR", bundled)


def find_ssl_providers(bundled: bytes) -> None:
    """Child processes inherit this, so it is not set where the host's own may need FIPS."""
    if not os.path.exists("/usr/lib64/ossl-modules/fips.so"):
        os.environb.setdefault(b"OPENSSL_MODULES", bundled)


def find_host_certificates(built_file: bytes, built_folder: bytes, last_resort: bytes) -> None:
    """OpenSSL looks where the packing host keeps its store; this host may keep it elsewhere."""
    if b"SSL_CERT_FILE" in os.environb or b"SSL_CERT_DIR" in os.environb:
        return
    if os.path.isfile(built_file):
        return
    store = next(filter(os.path.isfile, HOST_STORES), None)
    has_folder = store is None and os.access(built_folder, os.R_OK) and os.listdir(built_folder)
    if store is None and not has_folder and os.path.isfile(last_resort):
        store = last_resort
    if store is not None:
        os.environb[b"SSL_CERT_FILE"] = store
