"""What a browser downloads to run Python: one bundle for the runtime, and one for our own code.

A bundle is gzip over a line of JSON that gives each file's size by its path, and then the files.
Nothing in it depends on the time or the place of the build, so anyone can build the same bytes.
"""

import gzip
import hashlib
import io
import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

import hushgraph_client
import hushgraph_protocol
from hushgraph.page import downloads, packer
from hushgraph.page.downloads import PYODIDE, Files
from hushgraph.page.node import under_pyodide
from hushgraph.page.packer import LIBRARIES, STANDARD_LIBRARY

_PYODIDE_CORE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")

# Whatever device code could import stays in, used today or not: an import that failed only for
# some friend lists would be a leak. A device may draw only from its `Randomness`, so NumPy's own
# generators go. anyascii is asked only about Latin letters, so its Chinese and Korean tables go.
_UNUSED_IN_LIBRARIES = re.compile(
    r"/tests/|_tests\.|^numpy/(f2py|testing|conftest|_pyinstaller|random/)"
    r"|^pydantic/(v1/|mypy)|^anyascii/_data/(0[4-9b-d]|[23])"
)
_UNUSED_IN_STANDARD_LIBRARY = re.compile(
    r"encodings/(cp(?!437)|mac_|iso|euc|big5|gb|shift|koi)"
    r"|(_pyrepl|html|http|tomllib|multiprocessing|sqlite3|unittest|wsgiref|xml|xmlrpc)/"
    r"|(argparse|bdb|configparser|mimetypes|modulefinder|plistlib|pstats|pydoc|tarfile|trace)\.py"
    r"|(doctest|ftplib|imaplib|mailbox|optparse|pdb|pickletools|poplib|smtplib)\.py"
)


def runtime_bundle() -> bytes:
    """Pyodide, NumPy and pydantic."""
    return _cached("runtime", {}, _runtime_files)


def own_bundle() -> bytes:
    """The client and the protocol, as they are installed here."""
    sources = {}
    for package in (hushgraph_client, hushgraph_protocol):
        folder = Path(package.__path__[0])
        for path in (*folder.rglob("*.py"), *folder.rglob("*.pyi")):
            # Read as text, so that a checkout with Windows line ends gives the same digest.
            sources[path.relative_to(folder.parent).as_posix()] = path.read_text("utf-8").encode()
    return _cached("own", sources, lambda: _as_libraries(sources))


def unpack(bundle: bytes) -> Files:
    stream = io.BytesIO(gzip.decompress(bundle))
    return {name: stream.read(size) for name, size in json.loads(stream.readline()).items()}


def _pack(files: Files) -> bytes:
    script = Path(packer.__file__).read_text("utf-8")
    return under_pyodide(downloads.npm_files(PYODIDE), script, files)["bundle"]


def _cached(name: str, sources: Files, make: Callable[[], Files]) -> bytes:
    """Build a bundle again only when its sources or the code that builds it have changed."""
    recipe = [Path(path).read_bytes() for path in (__file__, packer.__file__, downloads.__file__)]
    key = hashlib.sha256(repr([recipe, sorted(sources.items())]).encode()).hexdigest()
    cached = downloads.cache_folder() / f"{name}-{key[:16]}.gz"
    if not cached.exists():
        with downloads.scratch_folder() as folder:
            (folder / name).write_bytes(_pack(make()))
            (folder / name).replace(cached)
    return cached.read_bytes()


def _runtime_files() -> Files:
    pyodide = downloads.npm_files(PYODIDE)
    libraries = {
        # Only the licences are kept of a package's metadata, and Pyodide would look for the rest.
        name.replace(".dist-info/", ".licence/"): contents
        for name, contents in downloads.wheel_files().items()
        if name.endswith((".py", ".so", ".json")) or "LICENSE" in name or "/_data/" in name
        if not _UNUSED_IN_LIBRARIES.search(name)
    }
    with zipfile.ZipFile(io.BytesIO(pyodide[STANDARD_LIBRARY])) as archive:
        standard = {
            f"{STANDARD_LIBRARY}/{name}": archive.read(name)
            for name in archive.namelist()
            if name.endswith(".py") and not _UNUSED_IN_STANDARD_LIBRARY.match(name)
        }
    # Pyodide wants a list of the packages that it could download, and here there are none.
    lock = json.loads(pyodide["pyodide-lock.json"]) | {"packages": {}}
    return {
        **{name: pyodide[name] for name in _PYODIDE_CORE},
        "pyodide-lock.json": json.dumps(lock).encode(),
        **standard,
        **_as_libraries(libraries),
    }


def _as_libraries(files: Files) -> Files:
    return {LIBRARIES + name: contents for name, contents in files.items()}
