"""hushgraph as a user gets it: built, and installed where the checkout cannot be imported."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE_ROOTS = ("protocol", "client", "server", "lab")


def _library_folders():
    """Wherever this process finds libraries. Its environment may itself borrow them."""
    return [each for each in sys.path if Path(each).name in ("site-packages", "dist-packages")]


class Installation:
    """A fresh environment that borrows this one's dependencies.

    A folder named in a .pth file is searched, but its own .pth files are not read, and so an
    editable hushgraph stays out of sight.
    """

    def __init__(self, folder, requirement):
        venv.create(folder, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
        self.packages, self.scripts = Path(paths["purelib"]), Path(paths["scripts"])
        (self.packages / "borrowed.pth").write_text("\n".join(_library_folders()))
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "HUSHGRAPH_"))}
        self.environment = kept | {
            "PATH": f"{self.scripts}{os.pathsep}{os.environ['PATH']}",
            "PIP_NO_INDEX": "1",
            "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this as "build isolation: no"
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }
        install = ("-m", "pip", "install", "--no-deps", "--no-compile", "--ignore-installed")
        self.run("python", *install, requirement, cwd=folder)

    def start(self, program, *arguments, cwd):
        return subprocess.Popen(
            [self.scripts / program, *arguments],
            cwd=cwd,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, program, *arguments, cwd, status=0):
        """Standard output, once the program has exited with `status`."""
        with self.start(program, *arguments, cwd=cwd) as process:
            try:
                out, err = process.communicate(timeout=300)
            finally:
                process.kill()
        assert process.returncode == status, f"{program} {arguments}\n{out}\n{err}"
        return out


@cache
def wheel_installation(base_folder):
    """Built once for each pytest process. Pass `tmp_path_factory.getbasetemp()`."""
    folder = Path(tempfile.mkdtemp(prefix="wheel", dir=base_folder))
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    return Installation(folder / "venv", wheel)


def git_installation(folder, subdirectory=None):
    """From a new repository that holds the working tree, less whatever .gitignore leaves out."""
    repository = folder / "repository"
    for name in SOURCE_ROOTS:
        shutil.copytree(ROOT / name, repository / name, ignore=lambda *_: ["__pycache__"])
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]):
        subprocess.run([*git, *command], check=True, cwd=repository)
    part = f"#subdirectory={subdirectory}" if subdirectory else ""
    return Installation(folder / "venv", f"git+{repository.as_uri()}{part}")
