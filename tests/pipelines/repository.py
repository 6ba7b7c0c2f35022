"""A user's repository, and the shell that a CI job gets."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tests.support.site import Site, key_auth

ROOT = Path(__file__).parents[2]
SECRETS = {
    "SN_DEV_CLIENT_SECRET": "sandbox",
    "SN_DEV_PASSWORD": "sandbox",
    "SN_PROD_CLIENT_SECRET": "sandbox",
    "DEV_ADVISOR_KEY": "canary-dev-3c1f70",
    "ADVISOR_KEY": "canary-prod-9be254",
}


def read(path):
    return yaml.safe_load((ROOT / path).read_text())


class Repository:
    """As in the example manifests, dev can elevate, and prod's ACLs wait for an administrator."""

    def __init__(self, home, agents, dev, prod):
        self.home, self.bin = home, home / "bin"
        self.site = Site(home / "repository", agents)
        self.bin.mkdir()
        self.program("python", f'exec {shlex.quote(sys.executable)} "$@"')
        self.program("a2a-iac", f'exec {shlex.quote(sys.executable)} -m a2a_iac "$@"')
        elevation = {"username": "deployer", "password": {"env": "SN_DEV_PASSWORD"}}
        overrides = {"aliases": {"advisor": {"auth": {"key": {"env": "DEV_ADVISOR_KEY"}}}}}
        self._environment("dev", dev, elevation=elevation, overrides=overrides)
        self._environment("prod", prod)
        (self.site.directory / ".gitignore").write_text("plan_output/\n")
        self.git("init", "--initial-branch=main")
        self.commit()

    def _environment(self, name, sandbox, **keys):
        secret = {"env": f"SN_{name.upper()}_CLIENT_SECRET"}
        auth = {"type": "oauth", "client_id": "a2a-iac", "client_secret": secret}
        content = {"instance": sandbox.url, "auth": auth, **keys}
        (self.site.root / "environments" / f"{name}.yaml").write_text(yaml.safe_dump(content))

    def configure(self, name, **keys):
        """Commits more keys in an environment's file."""
        path = self.site.root / "environments" / f"{name}.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | keys))
        self.git("commit", "--all", f"--message=Change {name}")

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (self.bin / name).chmod(0o755)

    def agent(self, card="advisor", **keys):
        return self.site.agent(card, **{"alias": "advisor", **keys})

    def commit(self, **agents):
        self.site.declare(aliases={"advisor": {"auth": key_auth("ADVISOR_KEY")}}, agents=agents)
        self.git("add", ".")
        self.git("commit", "--allow-empty", "--message=Change the agents")
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = self.shell(shlex.join(["git", *identity, *map(str, arguments)]), self.site.directory, {})
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def scratch(self):
        return Path(tempfile.mkdtemp(dir=self.home))

    def checkout(self, directory):
        self.git("clone", ".", directory)

    def shell(self, script, directory, env):
        """Sees only `env`, so a secret that a job is not given is missing."""
        base = {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}", "HOME": str(self.home)}
        with subprocess.Popen(
            # A test run that was started in the background ignores SIGINT, and bash could not trap it.
            ["env", "--default-signal=INT", "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=directory,
            env=base | env,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as self.running:
            try:
                output, _ = self.running.communicate(timeout=120)
            finally:
                self.running.kill()
        return subprocess.CompletedProcess(script, self.running.returncode, output)
