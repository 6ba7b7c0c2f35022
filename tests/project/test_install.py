"""The package works away from the checkout. Its dependencies and build tool are borrowed from this run."""

import os
import shutil
import subprocess
import sys

import pytest

from a2a_iac.cli.app import build_app
from docs.generate.pages import ROOT


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.sweep
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_init_and_apply_work_once_installed(route, tmp_path):
    source, target, work = tmp_path / "source", tmp_path / "installed", tmp_path / "work"
    shutil.copytree(ROOT / "a2a_iac", source / "a2a_iac")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    pip, alone = (sys.executable, "-m", "pip"), ("--no-deps", "--no-index", "--no-build-isolation")
    if route == "wheel":
        run(*pip, "wheel", *alone, source, cwd=tmp_path)
        [package] = tmp_path.glob("*.whl")
    else:
        for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Release"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@invalid", *arguments, cwd=source)
        package = f"git+{source.as_uri()}"
    run(*pip, "install", *alone, "--target", target, package)
    work.mkdir()
    there = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(target)}}
    assert str(target) in run(sys.executable, "-c", "import a2a_iac; print(a2a_iac.__file__)", **there)
    run(target / "bin/a2a-iac", "init", **there)
    assert "Apply complete" in run(target / "bin/a2a-iac", "apply", "--yes", **there)
    assert "No changes" in run(target / "bin/a2a-iac", "plan", **there)


def test_the_shell_completes_commands_and_options():
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_A2A_IAC_COMPLETE": "complete_bash"}
        return run(sys.executable, "-m", "a2a_iac", env=os.environ | words, cwd=ROOT).split()

    assert completions("a2a-iac p") == ["plan", "promote"]
    assert completions("a2a-iac apply --all") == ["--allow-delete"]
    assert completions("a2a-iac plan -e p") == ["prod"]


def test_help_gives_each_description_whole():
    shown = "".join(run(sys.executable, "-W", "error", "-m", "a2a_iac", "--help", cwd=ROOT).split())
    for command in build_app().registered_commands:
        assert "".join(command.callback.__doc__.split()) in shown
