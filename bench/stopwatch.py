"""`stopwatch.py FILE COMMAND...` runs the command, and writes what it cost to the file.

A child's peak memory starts at its parent's, so the harness, which holds the sandbox, cannot start the
measured process itself. This script is small enough not to show.
"""

import os
import sys
import time

if __name__ == "__main__":
    report = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
    seconds = time.perf_counter() - start
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    os.write(report, f"{seconds} {usage.ru_utime + usage.ru_stime} {peak_bytes}".encode())
    sys.exit(os.waitstatus_to_exitcode(status))
