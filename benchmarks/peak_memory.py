"""Runs Python with the given arguments, then prints its peak resident set size in MiB.

A child process inherits its parent's peak, so this small process stands between the benchmark and the program.
"""

import resource
import subprocess
import sys

subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
