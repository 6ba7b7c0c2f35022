"""The rows that put agents in a team, and the way back from an agent to its workflows."""

from collections.abc import Iterator
from typing import NamedTuple

from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Generated, Later, Lookup, Own, Ref, Row, Source, Value
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.agent.tables import AGENT, CONFIG
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.spec import Member, Workflow
from a2a_iac.kit.build import Build, first_address, lookup
from a2a_iac.servicenow.calls import Record

_PAIR = ("team", "agent")
_HINT = "`{name: ...}` is for an agent that the instance has already. Give one of this stack's by its key."


class Seat(NamedTuple):
    """One item of `agents`. The ids are those of rows."""

    label: str
    part: str
    agent: str
    switch: str
    acl: str = ""
    """Only for an agent that the stack manages."""
    lookups: tuple[Row, ...] = ()


def seats(build: Build[Workflow]) -> list[Seat]:
    return list({seat.part: seat for seat in (_seat(build, each) for each in build.entry.agents)}.values())


def _seat(build: Build[Workflow], member: str | Member) -> Seat:
    if isinstance(member, str):
        ours = build.context.at(Agent, member)
        part = f"member:{first_address(ours.address, ours.entry)}"
        acl = "" if ours.entry.release else ours.id("acl")
        return Seat(ours.address, part, ours.id("agent"), ours.id("config"), acl)
    agent = lookup(AGENT, "agent", member.name, hint=_HINT)
    # In a table with a gate, a lookup finds only what is on.
    switch = Row(
        CONFIG, f"{agent.id}:on", Lookup(("agent",)), initial={"agent": Ref(agent.id)}, optional=True
    )
    part = f"member:name:{member.name.casefold()}"
    return Seat(f'the agent "{member.name}"', part, agent.id, switch.id, lookups=(agent, switch))


def rows(build: Build[Workflow], team: Ref) -> Iterator[Row]:
    for seat in seats(build):
        yield from seat.lookups
        if source := _source(build, seat, team):
            values: dict[str, Value] = {"team": team, "agent": Ref(seat.agent)}
            # A member that admits nobody yet would stop a workflow that is running.
            later = Later(once_on={seat.acl: f"the ACL of {seat.label}"} if seat.acl else {})
            yield build.row(seat.part, t.MEMBER, source, values, {"memory_scope": "global"}, later=later)


def _source(build: Build[Workflow], seat: Seat, team: Ref) -> Source | None:
    """No index keeps an agent from being in a team twice. None where someone else has put it there."""
    survey, bound = build.context.survey, build.live(seat.part)
    agent = survey.bound.get(seat.agent, {}).get("sys_id")
    present = [r for r in build.snapshot.find(t.MEMBER, "team", survey.now(team)) if r.get("agent") == agent]
    if not present or bound.get("sys_id") == build.id(seat.part):
        return Own(_PAIR)
    recorded = survey.ledger.get(build.prefix)
    claims = recorded.claims() if recorded else set()
    if any(each["sys_id"].startswith(build.prefix) or each["sys_id"] in claims for each in present):
        # It may be ours under another part, if the manifests gave the agent by name and now give its key.
        return Generated(_PAIR)
    inserted_by_us = bool(bound and recorded and bound.get("sys_created_on", "") >= recorded.since)
    return Own(_PAIR) if build.entry.adopt or inserted_by_us else None


def agents_in(live: Snapshot, workflow: Record) -> list[Record]:
    """By name. An agent that is in the team twice is listed twice."""
    members = live.find(t.MEMBER, "team", workflow.get("team"))
    agents = filter(None, [live.get(AGENT, member.get("agent")) for member in members])
    return sorted(agents, key=lambda agent: agent.get("name", ""))


def holding(live: Snapshot, agent_id: str) -> list[Record]:
    """The workflows that have the agent as a member, whoever made them."""
    teams = {member.get("team", "") for member in live.find(t.MEMBER, "agent", agent_id)}
    return [workflow for team in sorted(teams) for workflow in live.find(t.WORKFLOW, "team", team)]


def sharing_team(live: Snapshot, workflow: Record) -> list[Record]:
    found = live.find(t.WORKFLOW, "team", workflow.get("team"))
    return [other for other in found if other["sys_id"] != workflow["sys_id"]]
