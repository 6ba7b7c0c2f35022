from a2a_iac.engine.rows import Borrowed, Generated, Later, Lookup, Own, Ref, Row, Template, Value
from a2a_iac.kinds.acl import rows as acl
from a2a_iac.kinds.acl.spec import Acl
from a2a_iac.kinds.agent.rows import expected_internal_name
from a2a_iac.kinds.agent.script import only_returns_false
from a2a_iac.kinds.agent.tables import VERSION
from a2a_iac.kinds.channel import rows as channel
from a2a_iac.kinds.channel.spec import Channel
from a2a_iac.kinds.workflow import members, run_as
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.spec import Workflow
from a2a_iac.kit.build import Build, ref
from a2a_iac.servicenow.writing import SCRIPT_WRITER

_SCRIPT_CURE = f"Empty it in Studio, or give the deploying account {SCRIPT_WRITER} and apply again."


def rows(build: Build[Workflow]) -> list[Row]:
    if build.entry.existing:
        return _joining_rows(build)
    workflow, context, root = build.entry, build.context, build.id("workflow")
    name = workflow.name or build.key
    internal_name = Ref(root, "internal_name", expected_internal_name(build.live("workflow"), name))
    access = acl.rows(build, context.at(Acl, workflow.acl or "").entry, t.ACL_KIND, internal_name)
    channels = [context.at(Channel, key).entry for key in workflow.channels]
    mask = run_as.mask_rows(build)
    return [
        _workflow_row(build, name, internal_name.guess),
        *_override_rows(build, guards=(root, access[0].id, *(row.id for row in mask[:1]))),
        build.row(
            "team",
            t.TEAM,
            Own(("name",), Ref(root, "team")),
            initial={"name": build.dictionary.fit(t.TEAM, "name", name)},
        ),
        *members.rows(build, Ref(build.id("team"))),
        build.row(
            "version", VERSION, Generated(("target_id",)), initial={"target_id": Ref(root)}, optional=True
        ),
        *mask,
        *access,
        *channel.rows(build, channels, t.WORKFLOW, internal_name),
        t.PLANNER,
    ]


def _joining_rows(build: Build[Workflow]) -> list[Row]:
    """The workflow's own row has no values, so nothing of it is ever written."""
    name, adopt = build.entry.name or build.key, build.entry.adopt
    hint = "Give its `name` as Studio shows it, or remove `existing` to create it."
    source = Lookup(
        ("name",), f'workflow "{name}"', fallback=adopt if isinstance(adopt, str) else "", hint=hint
    )
    named = Row(t.WORKFLOW, build.id("named"), source, initial={"name": name})
    root = Row(
        t.WORKFLOW, build.id("workflow"), Borrowed(("sys_id",)), initial={"sys_id": ref(named)}, optional=True
    )
    return [named, root, *members.rows(build, Ref(named.id, "team"))]


def _workflow_row(build: Build[Workflow], name: str, internal_name: str) -> Row:
    accepted = "declined" in build.entry.ignore
    return build.row(
        "workflow",
        t.WORKFLOW,
        Own(("name",), unique={"internal_name": internal_name}),
        {"description": build.entry.description or name, "team": Ref(build.id("team"))},
        {"internal_name": internal_name, "record_type": "custom", "strategy": ref(t.PLANNER)},
        later=Later(
            # A workflow that has no override row may be on, so it gets its team only once it has one.
            after={"team": build.id("override")},
            template=Template("applicability_script", only_returns_false, _SCRIPT_CURE, accepted),
        ),
    )


def _override_rows(build: Build[Workflow], guards: tuple[str, ...]) -> list[Row]:
    """The workflow's switch. Studio makes one if there is none, and each domain may have its own."""
    user = run_as.user_row(build.entry)
    values: dict[str, Value] = {"run_as_user": ref(user)}
    later = Later(once_on={seat.switch: seat.label for seat in members.seats(build)})
    first = build.row(
        "override",
        t.OVERRIDE,
        Generated(("usecase_configuration",)),
        values,
        {"usecase_configuration": Ref(build.id("workflow"))},
        {"run_as_user": "run_as.user"},
        guards=guards,
        later=later,
        switch="active",
    )
    held = build.snapshot.find(t.OVERRIDE, "usecase_configuration", build.live("workflow").get("sys_id"))
    further = [
        build.row(
            f"override:{sys_id}",
            t.OVERRIDE,
            Generated(("sys_id",)),
            {"active": first.values["active"]},
            {"sys_id": sys_id},
            optional=True,
            guards=guards,
            later=later,
            switch="active",
        )
        for record in held
        if (sys_id := record["sys_id"]) != build.live("override").get("sys_id")
    ]
    return [first, *further, *filter(None, [user])]
