from pathlib import Path
from textwrap import dedent

import pytest

from a2a_iac.findings import Refusal
from a2a_iac.manifest.load import load_project, load_projects


class Folder:
    """A manifest directory with a stack and a sandbox environment, which a test adds to or replaces."""

    root = Path("m")
    HOSTED = "instance: acme\nauth: {type: token, token: {env: T}}\n"
    AGENT = "provider: {card_url: 'https://a.acme.io/card'}, alias: {}, acl: {roles: itil}"

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())

    def _prepare(self, manifest, env):
        if manifest is not None:
            self.write("a.yaml", manifest)
        if env is not None:
            env = dedent(env).lstrip("\n")
            self.write("environments/dev.yaml", env if "instance:" in env else f"{env}\ninstance: sandbox")

    def load(self, manifest=None, env=None, **variables):
        self._prepare(manifest, env)
        return load_project(self.root, "dev", variables)

    def errors(self, manifest=None, env=None):
        self._prepare(manifest, env)
        with pytest.raises(Refusal) as refusal:
            load_projects(self.root, None)
        assert all(f.level == "error" and f.hint for f in refusal.value.findings)
        return list(refusal.value.findings)

    def error(self, manifest=None, env=None):
        (only,) = self.errors(manifest, env)
        return str(only)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = Folder()
    made.write("stack.yaml", "stack: test")
    made.write("environments/dev.yaml", "instance: sandbox")
    return made


@pytest.fixture
def sample():
    """Every kind, and most keys."""
    return dedent("""\
        version: 1
        settings:
          external_agents: true
          communication_mode: sync
        aliases:
          hr:
            name: Congés
            url: https://hr.acme.io/
            auth:
              type: api_key
              header: X-Key
              key: {env: HR_KEY}
          pay:
            url: https://pay.acme.io/
            auth:
              type: oauth
              token_url: https://id.acme.io/token
              client_id: snow
              client_secret: {file: pay.txt}
              scopes: [invoke]
          gateway: {existing: true}
        providers:
          hr:
            card_url: "https://hr.{{ env }}.acme.io/card.json"
            alias: gateway
        acls:
          staff: {roles: [itil, hr]}
        channels:
          panel: {type: panel}
          chat: {type: chat, assistant: Helper}
        callbacks:
          done: {url: "https://hooks.acme.io/a2a", verify: probe}
        agents:
          leave:
            provider: hr
            alias: hr
            acl: staff
            mode: async
            callback: done
            channels: [panel, chat]
            messages: {in_progress: Checking}
            protect: true
            tests:
              - {send: Days left, expect: days}
            extra: {sn_aia_agent: {u_rank: 100}}
        exposed_agents:
          triage: {name: Triage}
        inbound_clients:
          copilot:
            user: svc
            auth: {type: api_key}
        """)
