"""The `quadrille` command of a wheel, which turns into the program within the package.

It does not import the package: loading OpenMP may narrow the cores that we pass on.
"""

import os
import runpy
import signal
import sys


def main() -> None:
    package = os.path.join(os.path.dirname(__file__), "quadrille")
    runpy.run_path(os.path.join(package, "_cuda_wheels.py"))["extend_cuda_path"]()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it
    os.execv(os.path.join(package, "quadrille"), sys.argv)
