"""Load manifests in a process of their own, with little memory and time."""

import multiprocessing
import os
from pathlib import Path

from a2a_iac.findings import Refusal
from a2a_iac.manifest.load import load_project


def capped():
    """The refusal, or else the number of agents, for the manifests in ./m."""
    # Each process is a fork of one that has done the imports, which take longer than most cases.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["jinja2.sandbox", "a2a_iac.manifest.load"])
    with processes.Pool(1) as pool:
        return pool.apply_async(_load, [Path.cwd()]).get(timeout=60)


def _load(directory):
    import resource  # Windows has none.

    os.chdir(directory)
    resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20,) * 2)
    try:
        return f"{len(load_project(Path('m'), None).stack.agents)} agents"
    except Refusal as refusal:
        return str(refusal)
