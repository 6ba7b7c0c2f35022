from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Borrowed, Lookup, Ref, Row
from a2a_iac.kinds.agent.switches import agents_named, obstacle_of
from a2a_iac.kinds.agent.tables import AGENT, CONFIG
from a2a_iac.kinds.exposed_agent.spec import ExposedAgent
from a2a_iac.kinds.settings.rows import CURRENT
from a2a_iac.kinds.settings.spec import INBOUND, OUTBOUND
from a2a_iac.kit.access import OUTSIDE, Access, Grant, Switch
from a2a_iac.kit.build import Build, flag
from a2a_iac.kit.reading import Reading, View
from a2a_iac.servicenow.calls import Record


def card_url(instance: str, agent_id: str) -> str:
    return f"{instance}/api/sn_aia/a2a/v2/agent_card/id/{agent_id}"


def execution_url(instance: str, agent_id: str) -> str:
    return f"{instance}/api/sn_aia/a2a/v2/agent/id/{agent_id}"


def rows(build: Build[ExposedAgent]) -> list[Row]:
    name, adopt = build.entry.name or build.key, build.entry.adopt
    hint = "It must exist already: a2a-iac exposes internal agents, and never creates them."
    by_name = Lookup(
        ("name",), f'agent "{name}"', fallback=adopt if isinstance(adopt, str) else "", hint=hint
    )
    return [
        build.row("agent", AGENT, by_name, initial={"name": name}),
        build.row(
            "config",
            CONFIG,
            Borrowed(("agent",), undo={"public": "false"}),
            {"public": "true"},
            {"agent": Ref(build.id("agent"))},
            {"public": "exposed"},
            switch="public",
        ),
        CURRENT[OUTBOUND],
        CURRENT[INBOUND],
    ]


def _agent(live: Snapshot, config: Record) -> Record:
    return live.follow(CONFIG, config, "agent") or {}


def read(view: View, record: Record) -> Reading[ExposedAgent]:
    entry = ExposedAgent.model_construct(name=_agent(view.live, record).get("name"))
    return Reading(entry, {"config": record}, {"exposed": flag(record.get("public") == "true")})


def find_all(live: Snapshot) -> list[Record]:
    public = live.find(CONFIG, "public", "true")
    return [config for config in public if _agent(live, config).get("agent_type", "external") != "external"]


def admits(live: Snapshot, record: Record) -> Access:
    if record.get("public") != "true":
        return Access("not exposed")
    news = f'"{_agent(live, record).get("name")}" becomes callable from outside the instance'
    return Access("exposed", (Grant(OUTSIDE, news=news),), record.get("active") == "true")


def agent_name(live: Snapshot, record: Record) -> str:
    return _agent(live, record).get("name", "")


def named(live: Snapshot, text: str) -> list[Record]:
    internal = [agent for agent in agents_named(live, text) if agent.get("agent_type") != "external"]
    return list(filter(None, [live.first(CONFIG, "agent", agent["sys_id"]) for agent in internal]))


def switches(live: Snapshot, record: Record) -> list[Switch]:
    """A further row for the agent counts only while it exposes it too."""
    others = [
        each for each in live.find(CONFIG, "agent", record["agent"]) if each["sys_id"] != record["sys_id"]
    ]
    exposing = (record, *(each for each in others if each.get("public") == "true"))
    return [Switch(CONFIG, each, "public", obstacle_of(live, _agent(live, record))) for each in exposing]
