"""Puts the course into a wheel. An editable install reads it from the checkout instead."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CourseHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root = Path(self.root)
        for pattern in ("solutions/**/*", "assignments/**/*", "constraints.txt"):
            for path in root.glob(pattern):
                parts = path.relative_to(root).parts
                if path.is_file() and not any(part.startswith((".", "__py")) for part in parts):
                    build_data["force_include"][str(path)] = "/".join(
                        ["autograder/built_in", *parts]
                    )
