from a2a_iac.engine.limits import limits_of
from a2a_iac.engine.rows import Generated, Later, Own, Ref, Row, Value
from a2a_iac.kinds.acl import rows as acl
from a2a_iac.kinds.acl.spec import Acl
from a2a_iac.kinds.acl.tables import ACL
from a2a_iac.kinds.agent import card, script
from a2a_iac.kinds.agent import tables as t
from a2a_iac.kinds.agent.spec import Agent
from a2a_iac.kinds.channel import rows as channel
from a2a_iac.kinds.channel.spec import Channel
from a2a_iac.kinds.provider.rows import calling_rows
from a2a_iac.kinds.provider.tables import PROVIDER
from a2a_iac.kinds.settings.rows import CURRENT
from a2a_iac.kinds.settings.spec import OUTBOUND
from a2a_iac.kit.build import Build, ref
from a2a_iac.kit.left_out import may_have_been_set, with_defaults
from a2a_iac.servicenow.calls import Record

_GLOBAL = "global.global"


def rows(build: Build[Agent]) -> list[Row]:
    agent, context, root = build.entry, build.context, build.id("agent")
    known = context.facts.cards.get(build.address)
    offered = known.name if known else context.facts.names.get(build.address, "")
    default = _fitted(build, offered)
    name = agent.name or _undeclared_name(build, default)
    # An adopted agent did not get its name from the card, so it has none to go back to.
    defaults = {"name": default} if default and not build.adopted("agent") else {}
    internal_name = Ref(root, "internal_name", expected_internal_name(build.live("agent"), name))
    access = acl.rows(build, context.at(Acl, agent.acl).entry, t.ACL_KIND, internal_name)
    channels = [context.at(Channel, key).entry for key in agent.channels]
    return [
        with_defaults(build, _agent_row(build, name, internal_name.guess, channels), defaults),
        *_config_rows(build, guards=(root, access[0].id)),
        build.row(
            "version",
            t.VERSION,
            Generated(("target_id",)),
            initial={"target_id": Ref(root)},
            optional=True,
            later=Later(tentative={"state": "published"}, template=script.template(agent)),
        ),
        *_configuration_rows(build, name, known.name if known else name),
        *card.rows(build, known),
        *access,
        *channel.rows(build, channels, t.AGENT, internal_name),
        t.EXECUTOR,
        CURRENT[OUTBOUND],
    ]


def _undeclared_name(build: Build[Agent], default: str) -> str:
    """It does not follow the card, except when `name` is taken out of the entry."""
    if default and may_have_been_set(build, build.id("agent"), "name"):
        return default
    return build.live("agent").get("name") or default


def _fitted(build: Build[Agent], name: str) -> str:
    """A card's name, cut so that it fits the agent and, as part of the internal name, its ACL."""
    prefix = len(f"{_GLOBAL}.")
    for table, column, taken in (
        (t.AGENT, "name", 0),
        (t.AGENT, "internal_name", prefix),
        (ACL, "name", prefix),
    ):
        limit = limits_of(build.dictionary, table, column).get(column)
        if limit and len(name) > limit.length - taken:
            name = name[: limit.length - taken].rstrip()
    return name


def expected_internal_name(live: Record, name: str) -> str:
    """What the platform is expected to make of the name: `<domain>.<scope>.<name>`."""
    if live.get("name") == name:
        return live.get("internal_name", "")
    scope = ".".join(live.get("internal_name", "").split(".")[:2]) or _GLOBAL
    return f"{scope}.{name}" if name else ""


def _agent_row(build: Build[Agent], name: str, internal_name: str, channels: list[Channel]) -> Row:
    known, adopted = build.context.facts.cards.get(build.address), build.adopted("agent")
    values: dict[str, Value] = {
        "description": build.entry.description or card.description(build, known) or name,
        "agent_type": "external",
        t.LINK: Ref(build.id("configuration")),
    }
    # What Studio writes to these two is not established, so an adopted agent keeps its own while it can.
    if not adopted:
        values["strategy"] = ref(t.EXECUTOR)
    if not (adopted and channel.all_offered(build, channels)):
        # The column has no value for "neither" or for "chat only".
        values["channel"] = "nap_and_va" if any(each.type == "chat" for each in channels) else "nap"
    return build.row(
        "agent",
        t.AGENT,
        Own(("name",), unique={"internal_name": internal_name}, sort="agent_type"),
        values,
        {"name": name, "record_type": "custom"},
        {"channel": "channels"},
        # The platform inserts the config row active, so the agent is linked only once that is switched off.
        later=Later(after={t.LINK: build.id("config")}, template=script.template(build.entry)),
        limits={} if build.entry.description else limits_of(build.dictionary, t.AGENT, "description"),
    )


def _config_rows(build: Build[Agent], guards: tuple[str, ...]) -> list[Row]:
    """The agent's switch. With domain separation there is a row for each domain, and any of them opens it."""
    first = build.row(
        "config",
        t.CONFIG,
        Generated(("agent",)),
        {"public": "false"},
        {"agent": Ref(build.id("agent"))},
        guards=guards,
        later=Later(tentative={"current_version": Ref(build.id("version"))}),
        switch="active",
    )
    # A further row has no label, so that a plan shows its changes by column.
    return [first] + [
        build.row(
            f"config:{sys_id}",
            t.CONFIG,
            Generated(("sys_id",)),
            first.values,
            {"sys_id": sys_id},
            optional=True,
            guards=guards,
            switch="active",
        )
        for record in build.snapshot.find(t.CONFIG, "agent", build.live("agent").get("sys_id"))
        if (sys_id := record["sys_id"]) != build.live("config").get("sys_id")
    ]


def _configuration_rows(build: Build[Agent], name: str, card_name: str) -> list[Row]:
    fit, link = build.dictionary.fit, "external_agent_provider"
    configuration = build.row(
        "configuration",
        t.CONFIGURATION,
        Own((link,), Ref(build.id("agent"), t.LINK)),
        {link: Ref(build.id("runtime"))},
        {
            "name": fit(t.CONFIGURATION, "name", name),
            "external_agent_id": fit(t.CONFIGURATION, "external_agent_id", card_name),
            "analyse_response": "false",
        },
    )
    # Calls need a provider row of their own: the discovery row's subflow takes other inputs.
    source, label = (
        Own(("name",), Ref(configuration.id, link)),
        {"name": fit(PROVIDER, "name", f"Runtime of {name}")},
    )
    return [
        configuration,
        *calling_rows(build, "runtime", source, build.entry.subflow, t.SEND_SUBFLOW, label),
    ]
