"""Sets up a virtual environment. It uses the standard library alone, since it runs first.

Usage: python -m autograder.install FOLDER TORCH PIP-ARGUMENTS...
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

_CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(folder: Path, torch: str, *arguments: str) -> None:
    """Install packages, and first `torch`, such as "torch==2.13.0", unless that is empty."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Python 3.11 or later is needed, and this is {sys.version.split()[0]}.")
    print(f"Setting up {folder}. This happens once.", flush=True)
    if not any(python_in(folder).parent.glob("pip*")):
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    pip = [str(python_in(folder)), "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    if torch and sys.platform == "linux":  # where the default build brings gigabytes of CUDA
        cpu = [*pip, "--no-deps", "--retries=1", f"{torch}+cpu"]
        for source in ([], ["--index-url", _CPU_INDEX]):
            if subprocess.run([*cpu, *source], capture_output=True).returncode == 0:
                break
    done = subprocess.run([*pip, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{done.stderr[-2000:]}\nThe packages could not be installed.")


if __name__ == "__main__":
    install(Path(sys.argv[1]), *sys.argv[2:])
