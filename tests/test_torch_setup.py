import sys

from support import run

SCRIPT = """
import sys, torch
from autograder.sandbox.torch_setup import warm_up
warm_up()
print("torch._dynamo.eval_frame" in sys.modules)
print(torch.compile(lambda x: x + 1, backend="eager")(torch.ones(1)).item())
"""


def test_the_compiler_is_imported_only_when_used():
    assert run(sys.executable, "-c", SCRIPT).stdout.split() == ["False", "2.0"]
