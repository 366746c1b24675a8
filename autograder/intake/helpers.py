"""Find the student's own modules that a file imports."""

import posixpath
from collections.abc import Callable, Iterator
from functools import cache

from autograder.intake.files import CodeFile
from autograder.intake.limits import MAX_IMPORTS, Allowance
from autograder.intake.names import original_stem, stem

Lookup = Callable[[str], CodeFile | None]  # a file by its path

_NEVER_OWN = {"autograder", "gymnasium", "numpy", "torch"}
_LAUNCHER = {"run", "run.notebook"}  # the first cell of a handout's notebook imports its run.py


def module_index(files: list[CodeFile]) -> dict[str, CodeFile]:
    """The files by importable path: `util-1.py` stands for `util.py` where that is absent."""
    index: dict[str, CodeFile] = {}
    for naming in (stem, original_stem):
        for file in files:
            if not file.is_notebook:
                folder = posixpath.dirname(file.path)
                index.setdefault(posixpath.join(folder, f"{naming(file.name)}.py"), file)
    return index


def find_helpers(main: CodeFile, lookup: Lookup) -> dict[str, CodeFile]:
    """The modules that `main` imports, directly or not, by their path from its folder.

    A module is sought beside `main`, then in the folders above it.
    """
    folders = [posixpath.dirname(main.path)]
    while folders[-1] and len(folders) < 8:
        folders.append(posixpath.dirname(folders[-1]))

    @cache
    def find(path: str) -> CodeFile | None:
        if path in main.writes:
            return None if stem(path) == stem(main.name) else CodeFile(path, main.writes[path])
        return next(filter(None, (lookup(posixpath.join(up, path)) for up in folders)), None)

    helpers: dict[str, CodeFile] = {}
    waiting = [("", main)]
    allowance = Allowance(MAX_IMPORTS, f"imports more than {MAX_IMPORTS:,} names")
    while waiting:
        package, file = waiting.pop()
        allowance.spend(len(file.imports))
        for module in file.imports - (_LAUNCHER if file.imports >= _LAUNCHER else set()):
            for path in _module_paths(module, package):
                if path not in helpers and (helper := find(path)) and helper is not main:
                    helpers[path] = helper
                    waiting.append((posixpath.dirname(path), helper))
    return dict(sorted(helpers.items()))


def _module_paths(module: str, package: str) -> Iterator[str]:
    """The files that importing `module` from within the folder `package` may run."""
    parts = [part for part in module.split(".") if part]
    if level := len(module) - len(module.lstrip(".")):
        above = package.split("/") if package else []
        parts = above[: max(len(above) - level + 1, 0)] + parts
    if parts and parts[0] not in _NEVER_OWN and all(map(str.isidentifier, parts)):
        for length in range(1, min(len(parts), 8) + 1):
            yield "/".join(parts[:length]) + ".py"
            yield "/".join(parts[:length]) + "/__init__.py"
