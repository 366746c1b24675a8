"""The limits on one student's upload."""

from autograder.errors import Held

MB = 2**20

MAX_SOURCE = 2 * MB  # a Python file, or a notebook's code
MAX_SOURCE_LINES = 50_000
MAX_NOTEBOOK = 100 * MB  # with its outputs
MAX_MEMORY = 512 * MB  # all the code and inner archives that are read
MAX_CODE = 16 * MB
MAX_CODE_LINES = 250_000
MAX_CODE_FILES = 2_000
MAX_CANDIDATES = 50
MAX_IMPORTS = 5_000  # in one file and its helpers
MAX_ENTRIES = 200_000
MAX_NESTING = 4
MAX_PATH = 1_024
MAX_UNPACKED = 1_024 * MB  # plus EXPANSION times the size of the archives on disk
EXPANSION = 20


class Allowance:
    """An amount that an upload may use up."""

    def __init__(self, amount: int, excess: str) -> None:
        self.left = amount
        self.excess = excess

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise Held(f"The upload {self.excess}.")


class Budget:
    """Every allowance of one upload, shared by all of its folders and archives."""

    def __init__(self) -> None:
        self.entries = Allowance(MAX_ENTRIES, f"has more than {MAX_ENTRIES:,} files")
        self.code_files = Allowance(MAX_CODE_FILES, f"has more than {MAX_CODE_FILES:,} code files")
        self.code = Allowance(MAX_CODE, f"has more than {MAX_CODE // MB} MB of code")
        self.lines = Allowance(MAX_CODE_LINES, f"has more than {MAX_CODE_LINES:,} lines of code")
        self.memory = Allowance(
            MAX_MEMORY, f"has more than {MAX_MEMORY // MB} MB of notebooks and inner archives"
        )
        self.unpacked = Allowance(MAX_UNPACKED, f"unpacks to more than {MAX_UNPACKED // MB:,} MB")
