"""Standard streams that are closed, full or no longer read end the program without a traceback."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress


def with_streams(run: Callable[[], int]) -> int:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, encoding="utf-8"))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        code = run()
    except OSError as problem:
        # A command reports its own system errors, so this one came from reporting.
        with suppress(OSError):
            sys.stderr.write(f"error: cannot write the output: {problem.strerror}. [system]\n")
        code = 1
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Or Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            code = 1
    return code
