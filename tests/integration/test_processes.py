import signal
import subprocess
import sys
import time

import psutil
import pytest

# No `__main__` guard, and a method that exists only in the script.
SCRIPT = """
import sys, time, pathlib, sympy
from lit_symrank.api.integrate import attempts, integrate
from lit_symrank.integration.registry import Method, register

stock, hanging = sympy.integrate, pathlib.Path(sys.argv[1])
print(integrate("cos(x)", timeout=100), "torch" in sys.modules, sympy.integrate is stock, flush=True)
attempts("exp(x)/x", timeout=1)

def hang(f, x):
    hanging.touch()
    return 7**7**12

register(Method("hangs", hang))
if sys.argv[2] == "wait":
    attempts("x", timeout=100)
else:
    attempts("x", timeout=0.5)
    hanging.touch()
    input()
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL, None])
def test_no_process_outlives_the_caller(tmp_path, ending):
    script, hanging = tmp_path / "script.py", tmp_path / "hanging"
    script.write_text(SCRIPT)
    command = [sys.executable, script, hanging, "wait" if ending else "exit"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as caller:
        try:
            assert caller.stdout.readline() == "sin(x) False True\n"
            while not hanging.exists() and caller.poll() is None:
                time.sleep(0.05)
            descendants = psutil.Process(caller.pid).children(recursive=True)
            if ending:
                caller.send_signal(ending)
            caller.communicate("\n", timeout=60)
        finally:
            caller.kill()
    assert len(descendants) >= 2
    deadline = time.monotonic() + 20
    while any(map(running, descendants)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(running, descendants))


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
