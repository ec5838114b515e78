"""A script for Pyodide: it makes one bundle of the files in `in/`.

It runs there for two reasons. Compiling NumPy and pydantic would take most of the page's start, and
only Pyodide's own Python writes bytecode for itself. And builds of zlib differ in the bytes that
they give, while Pyodide's is pinned by its hash.
"""

import gzip
import io
import json
import py_compile
import zipfile
from pathlib import Path

LIBRARIES = "site-packages/"
"""A bundle's files under this folder go on Python's path. The others start Pyodide."""
STANDARD_LIBRARY = "python_stdlib.zip"
"""It comes as a folder, and leaves as an archive."""

# Leaving out docstrings and assertions saves a quarter of the download. Pyodide reads its own
# docstrings, and our code keeps its assertions.
_KEPT_WHOLE = ("_pyodide", "pyodide", "hushgraph")


def _shipped(path: Path) -> tuple[str, bytes]:
    """A file's path and contents, with bytecode in place of Python source."""
    name = path.relative_to("in").as_posix()
    if path.suffix != ".py":
        return name, path.read_bytes()
    module = name.partition("/")[2]
    py_compile.compile(
        str(path),
        "/tmp/compiled",
        module,
        doraise=True,
        optimize=0 if module.startswith(_KEPT_WHOLE) else 2,
        invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
    )
    return f"{name}c", Path("/tmp/compiled").read_bytes()


def _bundle() -> bytes:
    files = dict(map(_shipped, sorted(path for path in Path("in").rglob("*") if path.is_file())))
    if standard := sorted(name for name in files if name.startswith(STANDARD_LIBRARY)):
        # Not compressed, since the whole bundle is.
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            for name in standard:
                entry = zipfile.ZipInfo(name.partition("/")[2])
                entry.create_system = 0
                archive.writestr(entry, files.pop(name))
        files[STANDARD_LIBRARY] = stream.getvalue()
    names = sorted(files)
    index = json.dumps({name: len(files[name]) for name in names}).encode()
    return gzip.compress(b"".join([index, b"\n", *map(files.__getitem__, names)]), mtime=0)


if __name__ == "__main__":
    Path("out/bundle").write_bytes(_bundle())
