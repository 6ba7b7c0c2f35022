"""Edits, revocations, copies, late imports, faults, crashes and clones in any order: the promises hold.

For a long run: STEPS=10000 pytest -m sweep tests/cli/test_state_machine.py
"""

import json
import os
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

import a2a_iac
from a2a_iac.sandbox import Fault, Sandbox
from a2a_iac.servicenow import backoff
from tests.support.agents import Agents, skill
from tests.support.records import (
    EXTERNAL,
    TABLES,
    agent_row,
    audience,
    closed_until_ready,
    contents,
    declared_audience,
    is_active,
    ledger_rows,
    lose_ledger,
    only,
    open_agents,
    role_id,
)
from tests.support.site import Site, key_auth
from tests.support.wizard import wizard
from tests.support.workflows import is_on, members, never_unguarded, onboarding

STEPS = int(os.environ.get("STEPS", "200"))
CONFIG = "sn_aia_agent_config"
NAMES = st.sampled_from(["one", "two"])
CHANNELS = {"panel": {"type": "panel"}, "hr": {"type": "chat", "assistant": "HR Assistant"}}
ENTRY = st.fixed_dictionaries(
    {
        "acl": st.sampled_from(
            [
                {"roles": ["itil"]},
                {"roles": ["itil", "catalog"]},
                {"access": "authenticated"},
                {"access": "public"},
            ]
        ),
        "active": st.booleans(),
        "channels": st.lists(st.sampled_from(list(CHANNELS)), unique=True),
        "name": st.sampled_from(["", "-renamed"]),
        "alias": st.sampled_from(["none", "key", "oauth"]),
    }
)
HAND_EDITS = [
    ("sn_aia_agent", {"description": "Edited"}),
    ("http_connection", {"connection_url": "https://edited.acme.io/"}),
    ("api_key_credentials", {"api_key": "edited"}),
    (EXTERNAL + "configuration", {"synchronous": False}),
    *(
        (table, None)
        for table in (
            "http_connection",
            "api_key_credentials",
            EXTERNAL + "card",
            EXTERNAL + "skill",
            "sys_gen_ai_skill",
        )
    ),
]
FAULTS = [
    Fault.lose_reply(),
    Fault.status(503),
    Fault.status(429),
    Fault.unserviced(applied=True),
    Fault.cut_off_json(),
    Fault.status(403),
]


class Deployments(RuleBasedStateMachine):
    @initialize(discards=st.booleans(), renames=st.booleans())
    def start(self, discards, renames):
        self.stack = ExitStack()
        enter = self.stack.enter_context
        enter(patch.object(backoff, "FIRST_WAIT", 0))
        enter(patch.dict(os.environ))
        self.sb, self.prod, self.agents = enter(Sandbox()), enter(Sandbox()), enter(Agents())
        folder = Path(enter(tempfile.TemporaryDirectory()))
        self.site, self.other = (
            Site(folder / "ours", self.agents),
            Site(folder / "other", self.agents, "other"),
        )
        self.site.environment("dev", self.sb)
        self.site.environment("prod", self.prod, vars={})
        self.other.environment("dev", self.sb)
        for instance in (self.sb, self.prod):
            instance.behaviour.discard_acl_ids, instance.behaviour.rename_changes_internal_name = (
                discards,
                renames,
            )
        wizard(self.sb, self.agents, "by-hand")
        self.other.declare(agents={"theirs": self.other.agent("theirs")})
        self.other.apply()
        self.base = self.sb.dump()
        self.theirs = {(table, row["sys_id"]): row for table in TABLES for row in self.sb.rows(table)}
        self.entries, self.ledger_lost = {}, False
        self.revoked = set()  # The keys of agents that a person switched off, and that must stay off.
        self.doubtful = set()  # Those that may be held.
        self.update_sets = []
        self.workflow = {}
        self.declare()

    def teardown(self):
        if hasattr(self, "stack"):
            self.stack.close()

    def declare(self):
        """The workflow, if there is one, and somebody else's both hold every agent that is declared on."""
        team = [{"name": "Incident Triage"}, *(key for key, entry in self.entries.items() if entry["active"])]
        shared = {"agents": team, "ignore": ["member-narrower"]}
        workflows = {"joined": {"name": "Incident Handling", "existing": True, **shared}}
        if self.workflow:
            workflows["flow"] = onboarding(**self.workflow, **shared)
        self.site.declare(channels=CHANNELS, agents=self.entries, workflows=workflows)

    def ours(self, table):
        return [row for row in self.sb.rows(table) if (table, row["sys_id"]) not in self.theirs]

    def apply(self, code=None):
        with self.watched():
            result = self.site.apply("-e", "dev", "--allow-delete", "--json", code=code)
        assert "canary" not in result.text
        return result

    @contextmanager
    def watched(self):
        # Switching an agent off in the manifests, or removing it, ends a person's hold on it.
        self.revoked = {key for key in self.revoked if self.entries.get(key, {}).get("active")}
        declared = {entry["name"]: declared_audience(entry["acl"]) for entry in self.entries.values()}
        with closed_until_ready(self.sb, declared), never_unguarded(self.sb):
            yield

    def switches(self, key):
        agents = [row["sys_id"] for row in self.ours("sn_aia_agent") if row["name"].startswith(key)]
        return [row for row in self.sb.rows(CONFIG) if row["agent"] in agents]

    def revoke(self, key):
        self.doubtful.add(key)
        if self.ledger_says_on(key):
            self.revoked.add(key)

    def ledger_says_on(self, key):
        """Otherwise the change from `active: false` that is yet to be applied lifts the hold."""
        entries = [json.loads(row["value"]) for row in ledger_rows(self.sb)]
        return any(e["address"] == f"agent.{key}" and "declared" not in e.get("off", {}) for e in entries)

    def from_scratch(self):
        """Leave prod as one clean apply of the manifests makes it."""
        self.prod.restore(self.base)
        self.prod.advance(1000)
        self.site.apply("-e", "prod")

    @rule(key=NAMES, entry=ENTRY)
    def edit_the_manifests(self, key, entry):
        auth = {"none": {"type": "none"}, "key": key_auth(), "oauth": self.site.oauth()}[entry["alias"]]
        self.entries[key] = self.site.agent(
            key, **entry | {"name": key + entry["name"], "alias": {"auth": auth}}
        )
        self.declare()

    @rule(
        name=st.sampled_from(["Onboarding", "Welcome"]),
        active=st.booleans(),
        run_as=st.sampled_from([{"roles": ["itil"]}, {"roles": ["catalog"]}, {"user": "ai_worker"}]),
    )
    def edit_the_workflow(self, **keys):
        self.workflow = keys
        self.declare()

    @rule()
    def remove_the_workflow(self):
        if not self.ledger_lost:
            self.workflow = {}
            self.declare()

    @rule()
    def hold_the_workflow(self):
        if self.workflow.get("active"):
            self.converge()
            self.site.run("disable", "workflow.flow", "-e", "dev")
            self.apply(code=3)
            assert not is_on(self.sb, self.workflow["name"])
            self.site.run("enable", "workflow.flow", "-e", "dev")

    @rule(key=NAMES)
    def remove_an_entry(self, key):
        # Without its ledger entry a resource is left as unclaimed, which another test covers.
        if not self.ledger_lost:
            self.entries.pop(key, None)
            self.declare()

    @rule(key=NAMES, skills=st.lists(st.sampled_from("abc"), unique=True), path=st.sampled_from(["", "v2/"]))
    def change_a_card(self, key, skills, path):
        self.agents.cards[key] = {
            "skills": [skill(name) for name in skills],
            "url": f"{self.agents.url}/{key}/{path}",
        }

    @rule(number=st.integers(0, 3))
    def rotate(self, number):
        os.environ["AGENT_KEY"] = os.environ["OAUTH_SECRET"] = f"canary-{number}"

    @rule(edit=st.sampled_from(HAND_EDITS))
    def edit_by_hand(self, edit):
        table, values = edit
        for row in self.ours(table)[:1]:
            self.sb.update(table, row["sys_id"], **values) if values else self.sb.delete(table, row["sys_id"])

    @rule()
    def add_a_role_by_hand(self):
        for acl in self.ours("sys_security_acl")[:1]:
            self.sb.insert(
                "sys_security_acl_role",
                sys_security_acl=acl["sys_id"],
                sys_user_role=role_id(self.sb, "knowledge"),
            )

    @rule(key=NAMES)
    def switch_off_by_hand(self, key):
        for row in self.switches(key):
            linked = only(self.sb.rows("sn_aia_agent", sys_id=row["agent"]))["external_agent_configuration"]
            if row["active"] == "true" and linked:
                self.sb.update(CONFIG, row["sys_id"], active=False)
                self.revoke(key)

    @rule(key=NAMES, at=st.integers(0, 30))
    def disable_during_an_apply(self, key, at):
        writes, machine = count(), self

        class Interloper(a2a_iac.Dialog):
            @contextmanager
            def progress(self, label, total=None):
                yield lambda: next(writes) == at and machine.disable(key)

        with self.watched(), suppress(a2a_iac.Refusal), self.connect(Interloper()) as stack:
            stack.apply(allow_delete=True)

    def connect(self, dialog=None):
        return a2a_iac.connect(self.site.root, "dev", out_dir=self.site.out, dialog=dialog)

    def disable(self, key):
        self.doubtful.add(key)
        with suppress(a2a_iac.Refusal), self.connect() as stack:
            stack.disable(f"agent.{key}")
            if self.entries.get(key, {}).get("active"):
                self.revoke(key)

    @rule(table=st.sampled_from([CONFIG, "http_connection", "sys_security_acl", EXTERNAL + "skill"]))
    def apply_beside_a_copy(self, table):
        self.converge()
        for row in self.ours(table)[:1]:
            copy = self.sb.copy(table, row["sys_id"])["sys_id"]
            for entry in self.entries.values():
                entry["active"] = not entry["active"]
            self.declare()
            self.apply()
            for key, entry in self.entries.items():
                assert entry["active"] or {each["active"] for each in self.switches(key)} == {"false"}
            if self.sb.rows(table, sys_id=copy):
                self.sb.delete(table, copy)

    @rule()
    def apply_without_elevation(self):
        self.site.environment("dev", self.sb, elevation=False)
        if path := self.apply().json.get("update_set"):
            self.update_sets.append((self.site.directory / path).read_bytes())
        self.site.environment("dev", self.sb)

    @rule(number=st.integers(0, 3))
    def import_an_old_update_set(self, number):
        if self.update_sets:
            unguarded = [name for name, admitted in open_agents(self.sb).values() if admitted is None]
            self.sb.import_update_set(self.update_sets.pop(number % len(self.update_sets)))
            assert [name for name, admitted in open_agents(self.sb).values() if admitted is None] == unguarded

    def forget_the_past(self):
        """With no ledger, nothing tells who switched an agent off, or which update sets are about."""
        self.ledger_lost, self.update_sets = True, []
        self.doubtful |= {"one", "two", "flow"}

    @rule()
    def lose_the_ledger(self):
        self.converge()
        lose_ledger(self.sb)
        self.forget_the_past()

    @rule(keep_ledger=st.booleans())
    def clone(self, keep_ledger):
        with patch.dict(os.environ, AGENT_KEY="canary-prod"):
            self.from_scratch()
        self.sb.clone_from(self.prod, preserve_preferences=keep_ledger)
        self.forget_the_past()
        self.revoked = set()

    @rule(fault=st.sampled_from(FAULTS), at=st.integers(0, 30))
    def apply_with_a_fault(self, fault, at):
        writes = count()
        self.sb.fault = lambda call: fault if call.is_write and next(writes) == at else None
        self.apply()
        self.sb.fault = None
        self.sb.advance(200)

    @rule(at=st.integers(0, 40))
    def apply_and_be_killed(self, at):
        moments = [self.sb.dump()]
        self.sb.after_write = lambda _: moments.append(self.sb.dump()) if len(moments) <= at else None
        self.apply()
        self.sb.after_write = None
        self.sb.restore(moments[-1])
        self.sb.advance(200)

    @rule()
    def converge(self):
        result = self.apply()
        waits = [
            wait for wait in result.json.get("waits", ()) if "it waits for agent." not in wait["message"]
        ]
        held = {wait["address"].partition(".")[2] for wait in waits}
        assert result.code == (3 if held else 0), result.text
        assert self.revoked <= held <= self.doubtful, result.text
        for key in held:
            self.site.run("enable", "workflow.flow" if key == "flow" else f"agent.{key}", "-e", "dev")
        if held:
            self.revoked = set()
            self.apply(code=0)
        # A hold on an agent that the manifests keep off shows only once they switch it on.
        self.doubtful = {key for key in self.doubtful if not self.entries.get(key, {}).get("active")}
        self.ledger_lost = False
        written = len(self.sb.writes)
        self.apply(code=0)
        assert len(self.sb.writes) == written
        for entry in self.entries.values():
            assert is_active(self.sb, entry["name"]) == entry["active"]
            assert audience(self.sb, agent_row(self.sb, entry["name"])) == declared_audience(entry["acl"])
        if self.workflow:
            team = ["Incident Triage", *sorted(e["name"] for e in self.entries.values() if e["active"])]
            assert members(self.sb, self.workflow["name"]) == team
            assert is_on(self.sb, self.workflow["name"]) == self.workflow["active"]
        self.from_scratch()
        assert self.shape(self.sb) == self.shape(self.prod)

    @staticmethod
    def shape(instance):
        """Labels that are set once keep an agent's first name, so compare counts and what matters most."""
        secrets = [row["api_key"] for row in instance.rows("api_key_credentials")] + [
            row["client_secret"] for row in instance.rows("oauth_entity")
        ]
        connections = [
            (row["connection_url"], row["active"], bool(row["credential"]))
            for row in instance.rows("http_connection")
        ]
        return [line.split()[0] for line in contents(instance)], sorted(secrets), sorted(connections)

    @invariant()
    def revoked_stays_revoked(self):
        assert not [row for key in self.revoked for row in self.switches(key) if row["active"] == "true"]

    @invariant()
    def the_records_of_others_are_untouched(self):
        now = {(table, row["sys_id"]): row for table in TABLES for row in self.sb.rows(table)}
        assert self.theirs.items() <= now.items()


@pytest.mark.parametrize("steps", [50, pytest.param(STEPS, marks=pytest.mark.sweep)])
def test_the_promises_hold_through_any_sequence(steps):
    run_state_machine_as_test(
        Deployments,
        settings=settings(phases=[Phase.generate], max_examples=steps // 25, stateful_step_count=25),
    )
