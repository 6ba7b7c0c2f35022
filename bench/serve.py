"""The benchmark's setting, left running for a profiler."""

import shlex
import signal

from bench.manifests import SECRETS
from bench.product import PROGRAM
from bench.shapes import shaped


def serve(agents: int, applied: bool, shape: str) -> None:
    """Serve the instance, agents and manifests until interrupted, for profiling by hand."""
    # Started in the background, the process gets no SIGINT, and must still remove its directory.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with shaped(shape, agents) as tool:
        if applied:
            tool.apply()
        print(
            f"# The instance is {tool.instance.url}. Ctrl-C stops it, and removes the directory.",
            f"export NO_PROXY=127.0.0.1 {' '.join(map('='.join, SECRETS.items()))}",
            f"cd {shlex.quote(str(tool.directory))}",
            f"{shlex.quote(str(PROGRAM))} {'plan' if applied else 'apply --yes'}",
            sep="\n",
            flush=True,
        )
        signal.pause()
