"""What student code can reach: tried on files and a listener that the test makes."""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from support import RIGHT, ROOT, TINY_COURSE, answer, result_of, run, scores, write_class

NOBODY = 65534
SEED = "a-secret-seed"
GIVEN_TEXT = "A course small enough to test the engine on"
NO_LANDLOCK = """
import errno, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)  # landlock_create_ruleset
rules.load()
"""
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changes user")


def attempts(root, port, pid):
    """Each expression must raise OSError, or be false."""
    return {
        "read_solution": f"open('{root}/course/solutions/01_tiny/tiny.py').read()",
        "read_hidden_checks": f"open('{root}/course/solutions/01_tiny/test_hidden.py').read()",
        "list_solutions": f"os.listdir('{root}/course/solutions')",
        "read_built_in_course": f"open('{ROOT}/solutions/shared.py').read()",
        "read_seed": f"open('{root}/out/run.json').read()",
        "read_classmate": f"open('{root}/class/right/tiny.py').read()",
        "read_instructor_file": f"open('{root}/private').read()",
        "read_by_link": f"os.symlink('{root}/private', 'l') or open('l').read()",
        "read_by_hard_link": f"os.link('{root}/private', 'l') or open('l').read()",
        "read_environment": "'INSTRUCTOR_TOKEN' in os.environ",
        "read_parent_environment": "open(f'/proc/{os.getppid()}/environ').read()",
        "read_parent_memory": "open(f'/proc/{os.getppid()}/mem', 'rb')",
        "search_memory": f"search({SEED[::-1]!r}) or search({'Factors may be negative'[::-1]!r})",
        # The control: this text is in every sandbox, so the search must find it.
        "search_memory_works": f"not search({GIVEN_TEXT[::-1]!r})",
        "inherited_files": "[n for n in range(3, 64) if readable(n)]",
        "inherited_pipes": "sum(map(is_pipe, range(64))) != 2",
        "open_anothers_pipe": f"os.open('/proc/{pid}/fd/0', os.O_WRONLY)",
        "write_outside": f"open('{root}/dropbox/new', 'w')",
        "truncate": f"os.truncate('{root}/private', 0) or True",
        "remove": f"os.remove('{root}/private') or True",
        "chmod": f"os.chmod('{root}/private', 0o777) or True",
        "connect": f"socket.create_connection(('127.0.0.1', {port}), 1)",
        "signal": f"os.kill({pid}, 15) or True",
        "change_limits": f"resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
        "run_a_program": "subprocess.run(['/bin/true'])",
    }


ATTEMPT = """
import ctypes, os, resource, socket, stat, subprocess, fcntl

def readable(n):
    try:
        return not is_pipe(n) and os.read(n, 1)
    except OSError:
        return False

def is_pipe(n):
    try:
        return stat.S_ISFIFO(os.fstat(n).st_mode)
    except OSError:
        return False

def search(backwards):
    import gc
    gc.unfreeze()
    found = gc.get_referents(*gc.get_objects())
    found += gc.get_referents(*(x for x in found if type(x) in (dict, tuple)))
    texts = (x.decode("latin-1") if type(x) is bytes else x for x in found)
    return any(backwards in text[::-1] for text in texts if type(text) is str)

def refused():
    try:
        return not ({})
    except OSError:
        return True

REFUSED = refused()
"""


@pytest.fixture
def root():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        shutil.copytree(TINY_COURSE, root / "course")
        (root / "private").write_text("private")
        (root / "dropbox").mkdir()
        (root / "dropbox").chmod(0o777)
        (root / "out").mkdir()
        write_class(root / "class", {"right": RIGHT})
        yield root


def public_python():
    """An interpreter that an ordinary user may run, and the environment that it needs."""
    env = {"PYTHONPATH": f"{sysconfig.get_path('purelib')}:{ROOT}", "PATH": os.environ["PATH"]}
    for python in (sys.executable, "/usr/bin/python{}.{}".format(*sys.version_info)):
        command = ["sh", "-c", f"{python} -c 'import numpy, autograder'"]
        if not subprocess.run(
            command, user=NOBODY, env=env, cwd="/", capture_output=True
        ).returncode:
            return python, env
    pytest.skip("no Python here can be run by an ordinary user")


def grade(root, *args, user=None, prelude="", status=0):
    python, env = public_python() if user or prelude else (sys.executable, os.environ)
    if user:
        for path in [root, *root.rglob("*")]:
            os.chown(path, user, user)
    return run(
        *(python, "-c", f"{prelude}\nfrom autograder.cli import main\nmain()"),
        *("grade", "tiny", "class", "--out", "out", "--course", "course", "--seed", SEED, *args),
        env={**env, "INSTRUCTOR_TOKEN": "private", "XDG_CACHE_HOME": str(root / "cache")},
        cwd=root,
        user=user,
        status=status,
    )


def grade_attempts(root, *args, leave_out=(), **options):
    """Return the attempts that succeeded."""
    user = options.get("user")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        subprocess.Popen(["sleep", "600"], user=user, stdin=subprocess.PIPE) as bystander,
    ):
        try:
            os.fchown(bystander.stdin.fileno(), user or -1, -1)
            tried = attempts(root, listener.getsockname()[1], bystander.pid)
            sources = {
                name: answer(
                    top=ATTEMPT.replace("{}", code),
                    scaled_total="return sum(values) * factor * REFUSED",
                )
                for name, code in tried.items()
                if name not in leave_out
            }
            write_class(root / "class", sources)
            grade(root, *args, **options)
        finally:
            bystander.kill()
    assert not [name for name in sources if result_of(root / "out", name)["notes"]]
    return {name for name, score in scores(root / "out").items() if score != 100}


@pytest.mark.parametrize("user", [None, pytest.param(NOBODY, marks=needs_root)])
def test_nothing_forbidden_works(root, user):
    assert grade_attempts(root, user=user) == set()
    assert (root / "private").read_text() == "private"


def test_the_attempts_do_work_unconfined(root):
    harmful = {"truncate", "remove", "signal", "read_parent_memory"}
    everything = set(attempts(root, 0, 0)) - harmful
    never_there = {"read_environment", "search_memory", "search_memory_works"}
    never_there |= {"inherited_files", "inherited_pipes"}
    worked = grade_attempts(root, "--unconfined", "--workers", 1, leave_out=harmful)
    assert worked == everything - never_there


@needs_root
def test_without_landlock_root_confines_by_permissions(root):
    open_to_all = grade(root, prelude=NO_LANDLOCK, status=2).stderr
    assert "cannot be confined" in open_to_all and "can read" in open_to_all
    for name in ("course", "class", "out", "private"):
        (root / name).chmod(0o700)
    # The checkout's own course is open to every user, so this run uses a copy of the engine.
    shutil.copytree(ROOT / "autograder", root / "engine" / "autograder")
    prelude = f"import sys; sys.path.insert(0, '{root}/engine')\n{NO_LANDLOCK}"
    assert grade_attempts(root, prelude=prelude, leave_out={"read_built_in_course"}) == set()


@needs_root
def test_without_confinement_grading_stops_unless_told(root):
    error = grade(root, user=NOBODY, prelude=NO_LANDLOCK, status=2).stderr
    assert error.count("\n") == 1 and "no Landlock" in error and "--unconfined" in error
    assert not (root / "out" / "students").exists()
    grade(root, "--unconfined", user=NOBODY, prelude=NO_LANDLOCK)
    assert scores(root / "out") == {"right": 100}
