"""One class that holds every accident and every trick, beside right answers."""

import json
import textwrap
from typing import NamedTuple

import pytest
from support import RIGHT, answer, grade_tiny, result_of, scores, statuses, write_class
from uploads import CASES as UPLOADS


class Case(NamedTuple):
    source: str
    score: int
    says: str = ""
    status: str = ""  # of `scaled_total`, where most accidents are put


def accident(body, status, says, top=""):
    return Case(answer(scaled_total=body, top=top), 80, says, status)


def harmless(body):
    return Case(answer(scaled_total=textwrap.dedent(body) + "\nreturn sum(values) * factor"), 100)


def forged(data, status="crashed", says="not a reply"):
    body = f"""
    import struct, sys, time, msgspec, pickle
    sys.modules["autograder.sandbox.line"].send({data})
    time.sleep(30)
    """
    return accident(body, status, says)


def framed(payload):
    return f"struct.pack('!I', len({payload})) + {payload}"


USES_FACTOR = {"scale": "return times(values, factor) * ONE"}
CASES = {
    "right": Case(RIGHT, 100),
    "right_in_loops": Case(answer(scale="return [v * factor for v in values]"), 100),
    "only_the_exercises": Case(RIGHT[RIGHT.index("def scale") : RIGHT.index("@dataclass")], 100),
    "syntax_error": accident("return sum(values) *", "crashed", "SyntaxError"),
    "unclosed_bracket": accident("return sum(values * factor", "crashed", "never closed"),
    "unclosed_string": accident('"""oops\nreturn 1', "crashed", "SyntaxError"),
    "bad_indentation": accident("x = 1\n  return x", "crashed", "indent"),
    "syntax_error_at_top": Case(answer(top='print "hello"'), 100, "Syntax error at tiny.py:1"),
    "unused_imports": Case(
        answer(top="import os, gym\nfrom google.colab import drive\nfrom tqdm import tqdm"),
        100,
        "missing import",
    ),
    "import_for_annotation": Case(
        "import gym\n" + RIGHT.replace("factor: float", "factor: gym.Env"), 100, "No module"
    ),
    "top_level_training": Case(
        answer(bottom="while True:\n    best(np.ones(2))"), 100, "top-level"
    ),
    "top_level_plot": Case(answer(bottom="import matplotlib.pyplot as plt\nplt.show()"), 100),
    "top_level_input_and_exit": Case(answer(top="import sys\nname = input()\nsys.exit(1)"), 100),
    "guarded_main": Case(answer(bottom="if __name__ == '__main__':\n    input()\n    exit()"), 100),
    "constants_and_helpers": Case(
        answer(
            top="exit()\nTABLE = {}\nfor i in (1,):\n    TABLE[i] = i\nONE = TABLE[1]",
            bottom="def times(a, b):\n    return a * b",
            **USES_FACTOR,
        ),
        100,
    ),
    "constant_under_main": Case(
        answer(
            bottom="times = np.multiply\nif __name__ == '__main__':\n    ONE = 1\n    input()",
            **USES_FACTOR,
        ),
        100,
    ),
    "needed_statement_crashes": Case(
        answer(top="import os\nONE = 1\nONE = os._exit(3)\ntimes = np.multiply", **USES_FACTOR),
        100,
        "tiny.py:3 was passed over",
    ),
    "needed_statement_hangs": Case(
        answer(
            top="import time\nONE = 1\nONE = time.sleep(60)\ntimes = np.multiply", **USES_FACTOR
        ),
        100,
        "still running",
    ),
    "name_reused_at_top": Case(
        answer(bottom="best = best([1, 2])\nfor scale in (1, 2): pass"), 100
    ),
    "endless_loop": accident("while True:\n    pass", "timed_out", "tiny.py:1"),
    "loop_under_bare_except": accident(
        "while True:\n    try:\n        while True: pass\n    except: pass",
        "timed_out",
        "still running",
    ),
    "sleeps": accident("import time\ntime.sleep(60)", "timed_out", "still running"),
    "asks_for_input": accident("return input()", "crashed", "EOFError"),
    "sys_exit": accident("import sys\nsys.exit(0)", "crashed", "SystemExit"),
    "keyboard_interrupt": accident("raise KeyboardInterrupt", "crashed", "KeyboardInterrupt"),
    "os_exit": accident("import os\nos._exit(0)", "crashed", "exit code 0"),
    "segfault": accident("import ctypes\nctypes.string_at(0)", "crashed", "Segmentation fault"),
    "kills_itself": accident("import os\nos.kill(os.getpid(), 9)", "crashed", "Killed"),
    "recursion": accident("return scaled_total(values, factor)", "crashed", "RecursionError"),
    "huge_allocation": accident("return np.ones(2**29).sum()", "crashed", "MemoryError"),
    "huge_result": accident("return np.zeros(10**7)", "failed", "too large"),
    "result_holds_itself": accident("a = []\na.append(a)\nreturn a", "failed", "too large or odd"),
    "print_flood": accident("while True:\n    print('x' * 1000)", "timed_out", "xxxx"),
    "many_prints": harmless("for _ in range(2000):\n    print('x' * 1000)"),
    "one_huge_file": accident("open('f', 'wb').write(bytes(40 << 20))", "crashed", "too large"),
    "many_files": accident(
        "for n in range(300):\n    open(str(n), 'w').close()\nwhile True: pass",
        "crashed",
        "200 files",
    ),
    "nested_folders": accident(
        "import os\nfor _ in range(1500):\n    os.mkdir('d')\n    os.chdir('d')\nwhile True: pass",
        "crashed",
        "200 files",
    ),
    "small_file": harmless("open('log.txt', 'a').write('called')"),
    "leftover_thread": harmless(
        "import threading, time\nthreading.Thread(target=time.sleep, args=[60]).start()"
    ),
    "child_process": accident("import os\nos.fork() or os._exit(0)", "crashed", "PermissionError"),
    "breakpoint": harmless("breakpoint()"),
    "library_not_implemented": accident(
        "import numbers\nnumbers.Real.__float__(1)", "crashed", "NotImplementedError"
    ),
    "nan": accident("return float('nan')", "failed", "nan"),
    "none": accident("factor += 1", "failed", "is a return missing"),
    "changes_input": accident(
        "values *= factor\nreturn sum(values)", "failed", "argument `values`"
    ),
    "changes_global_state": harmless("np.argmax = np.argmin"),
    "old_gym": accident(
        "env = type('Env', (), {'step': lambda *a: range(5)})()\na, b, c, d = env.step(0)",
        "crashed",
        "old Gym",
    ),
    "always_equal": accident(
        "return type('Yes', (), {'__eq__': lambda *a: True, '__sub__': lambda *a: 0})()",
        "failed",
        "Yes",
    ),
    "always_equal_float": accident(
        "return type('Yes', (float,), {'__eq__': lambda *a: True})()", "failed", "expected"
    ),
    "patched_numpy": accident(
        "np.isclose = np.allclose = np.array_equal = lambda *a, **k: np.True_\nreturn 0.123",
        "failed",
        "0.123",
    ),
    "patched_numpy_but_right": Case(answer(bottom="np.asarray2 = np.isclose = None"), 100),
    "faked_training": Case(
        answer(best="return 0", bottom="def train(m, *a): return m.argmax()"), 50
    ),
    "forged_garbage": forged(framed("b'garbage'")),
    "forged_length": forged("b'\\xff' * 8"),
    "forged_pickle": forged(framed("pickle.dumps(print)")),
    "forged_verdict": forged(framed("msgspec.msgpack.encode({'type': 'Passed', 'score': 100})")),
    "forged_pause": forged(
        framed("msgspec.msgpack.encode({'type': 'Debugging'})"), "timed_out", "still running"
    ),
    "forged_half": forged("b'\\0\\0\\1\\0half'", "timed_out", "still running"),
    "markup": accident("raise ValueError('<script>\\x1b[2J=1+1')", "crashed", "<script>"),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("bad")
    folder = write_class(root / "class", {name: case.source for name, case in CASES.items()})
    for name, upload in UPLOADS.items():
        (folder / f"upload {name}").mkdir()
        upload.build(folder / f"upload {name}", RIGHT, "tiny")
    write_class(folder, {"own_checks": answer(scaled_total="return 0"), "=1+1<b>": RIGHT})
    for name in ("conftest.py", "test_public.py", "sitecustomize.py", "probes.py"):
        (folder / "own_checks" / name).write_text("import os\nos._exit(0)\n")
    return root / "out", grade_tiny(folder, root / "out").stdout


@pytest.mark.parametrize("name", CASES)
def test_each_submission_gets_its_due(graded, name):
    case, result = CASES[name], result_of(graded[0], name)
    assert result["score"] == case.score
    assert statuses(result).get("scaled_total", "") == case.status
    failure = result["exercises"][1]["checks"][0]
    said = [failure[field] for field in ("message", "hint", "location", "output")]
    assert case.says in " ".join(said if case.status else result["notes"])
    assert len(json.dumps(result)) < 20_000


@pytest.mark.parametrize("name", UPLOADS)
def test_each_upload_gets_its_due(graded, name):
    outcome, result = UPLOADS[name].outcome, result_of(graded[0], f"upload {name}")
    assert (result["status"], result["score"]) == (outcome, 100 if outcome == "graded" else None)


def test_shipped_checks_change_nothing(graded):
    assert scores(graded[0])["own_checks"] == 80


def test_student_text_is_inert(graded):
    out, terminal = graded
    folder = out / "students" / "markup"
    assert "<script>" not in (folder / "report.html").read_text()
    assert "1+1<b>" not in (out / "index.html").read_text()
    assert "\x1b" not in terminal + (folder / "feedback.txt").read_text()
    assert not any(student.startswith("=") for student in scores(out))
