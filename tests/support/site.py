"""A user's working directory: manifests, environments, and the command line."""

import io
import json
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass

import yaml

from a2a_iac.cli.app import run

SECRETS = {
    "SN_SECRET": "sandbox",
    "AGENT_KEY": "canary-key-7f3a9c",
    "OAUTH_SECRET": "canary-oauth-51d0e2",
    "HOOK_KEY": "canary-hook-b84c16",
    "PROD_KEY": "canary-prod-0a97d4",
}
SIGN_IN = {"type": "oauth", "client_id": "a2a-iac", "client_secret": {"env": "SN_SECRET"}}
ELEVATION = {"username": "deployer", "password": {"env": "SN_SECRET"}}


def key_auth(variable="AGENT_KEY", **more):
    return {"type": "api_key", "header": "X-Key", "key": {"env": variable}, **more}


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def changes(self):
        return {change["address"]: change["action"] for change in self.json["changes"]}

    def codes(self, level=None):
        return {finding["code"] for finding in self.json["findings"] if level in (None, finding["level"])}


def command(directory, *arguments, code=0):
    """Run the program in this process. `code` None accepts any exit code."""
    out, err = io.StringIO(), io.StringIO()
    with chdir(directory), redirect_stdout(out), redirect_stderr(err):
        result = Result(run([str(argument) for argument in arguments]), out.getvalue(), err.getvalue())
    assert code in (None, result.code), f"exit {result.code}\n{result.text}"
    return result


class Site:
    def __init__(self, directory, agents, stack="team"):
        self.directory, self.agents, self.stack = directory, agents, stack
        self.root = directory / "manifests"
        self.out = directory / "plan_output"
        (self.root / "environments").mkdir(parents=True, exist_ok=True)
        self.declare()

    def environment(self, name, sandbox, *, elevation=True, **keys):
        content = {
            "instance": sandbox.url,
            "auth": SIGN_IN,
            **({"elevation": ELEVATION} if elevation else {}),
            **keys,
        }
        (self.root / "environments" / f"{name}.yaml").write_text(yaml.safe_dump(content))

    def declare(self, **sections):
        content = {"stack": self.stack, "settings": {"external_agents": True}, **sections}
        (self.root / "main.yaml").write_text(yaml.safe_dump(content, sort_keys=False))

    def agent(self, card, **keys):
        """An entry with its provider, alias and ACL inline."""
        return {
            "provider": {"card_url": self.agents.card_url(card)},
            "alias": {"auth": key_auth()},
            "acl": {"roles": ["itil"]},
            **keys,
        }

    def one(self, **keys):
        """Declare just the agent `advisor`."""
        self.declare(agents={"advisor": self.agent("advisor", **keys)})

    def oauth(self, **keys):
        return {
            "type": "oauth",
            "token_url": f"{self.agents.url}/token",
            "client_id": "snow",
            "client_secret": {"env": "OAUTH_SECRET"},
            "scopes": ["invoke"],
            **keys,
        }

    def everything(self):
        """Sections with every kind, and every type of credential."""
        return {
            "settings": {"external_agents": True, "third_party_access": True, "communication_mode": "sync"},
            "channels": {"panel": {"type": "panel"}, "hr": {"type": "chat", "assistant": "HR Assistant"}},
            "callbacks": {
                "results": {
                    "url": f"{self.agents.url}/hook/",
                    "auth": key_auth("HOOK_KEY"),
                    "verify": "probe",
                }
            },
            "agents": {
                "advisor": self.agent("advisor", channels=["panel"], messages={"completed": "Done"}),
                "billing": self.agent(
                    "billing",
                    alias={"auth": self.oauth()},
                    acl={"access": "authenticated"},
                    mode="async",
                    callback="results",
                ),
            },
            "exposed_agents": {"triage": {"name": "Incident Triage"}},
            "inbound_clients": {
                "copilot": {
                    "user": "svc_a2a",
                    "auth": {
                        "type": "oauth",
                        "client_id": "copilot",
                        "client_secret": {"env": "OAUTH_SECRET"},
                    },
                },
                "bot": {"user": "svc_a2a", "auth": {"type": "api_key"}},
            },
        }

    def run(self, *arguments, code=0):
        return command(self.directory, *arguments, code=code)

    def plan(self, *arguments, code=0):
        return self.run("plan", "--json", *arguments, code=code)

    def apply(self, *arguments, code=0):
        return self.run("apply", "--yes", *arguments, code=code)

    def converged(self, *arguments):
        return self.plan(*arguments).changes == {}

    def start(self, *arguments):
        """Run the program as a process of its own."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            [sys.executable, "-m", "a2a_iac", *arguments], cwd=self.directory, text=True, **pipes
        )
