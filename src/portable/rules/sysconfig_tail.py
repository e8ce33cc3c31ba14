def _envpack_relocate(values: "dict[str, object]", token: str, zones: str) -> None:
    """Added by envpack: points the build's paths at wherever this file now lies."""
    import os

    stdlib = os.path.dirname(os.path.abspath(__file__))
    root = os.path.dirname(os.path.dirname(stdlib))
    # A system Python's prefix is /usr, which cannot be replaced everywhere: /usr/bin/install stays.
    system = str(values.get("prefix"))
    moved = (
        "prefix exec_prefix BINDIR BINLIBDEST CONFINCLUDEDIR CONFINCLUDEPY DESTLIB DESTSHARED "
        "INCLUDEDIR INCLUDEPY LIBDEST LIBPL MACHDESTLIB SCRIPTDIR WHEEL_PKG_DIR"
    )
    for name in moved.split():
        value = values.get(name)
        if isinstance(value, str) and (value + "/").startswith(system + "/"):
            values[name] = token + value[len(system) :]
    values["LIBDIR"] = token + "/lib"
    search = [p for p in str(values.get("TZPATH") or "").split(":") if p]
    if search and token + "/" + zones not in search:
        values["TZPATH"] = ":".join([*search, token + "/" + zones])
    for name, value in values.items():
        if isinstance(value, str) and token in value:
            values[name] = value.replace(token, root)
