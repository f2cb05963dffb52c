"""Time and memory of a whole process."""

import os
import subprocess
import sys
import time


def measured_process(command):
    """Seconds, and peak megabytes."""
    started = time.perf_counter()
    # Started through a small parent, since a child's peak begins at the size of the process that forked it.
    parent = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", parent, *map(os.fspath, command)]))
    return time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10)
