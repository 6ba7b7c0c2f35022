"""Whom a workflow runs as: an AI user, or its caller behind a mask of roles."""

from collections.abc import Iterator

from a2a_iac.engine.read.lookups import name_at
from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Own, Ref, Row, Value
from a2a_iac.findings import Finding, error, warning
from a2a_iac.kinds.acl.tables import ROLE
from a2a_iac.kinds.workflow import tables as t
from a2a_iac.kinds.workflow.spec import RunAs, Workflow
from a2a_iac.kit.build import Build, lookup, name_of, ref
from a2a_iac.servicenow.calls import Record

_LIMITED = "limit_to_roles"


def user_row(workflow: Workflow) -> Row | None:
    if not (workflow.run_as and workflow.run_as.user):
        return None
    return lookup(t.USER, "user", workflow.run_as.user, column="user_name")


def mask_rows(build: Build[Workflow]) -> list[Row]:
    """The mask's own row comes first. An AI user has none."""
    if not (build.entry.run_as and build.entry.run_as.roles):
        return []
    roles = list({name.casefold(): lookup(ROLE, "role", name) for name in build.entry.run_as.roles}.values())
    root, held = Ref(build.id("workflow")), build.live("mask")
    values: dict[str, Value] = {"agent": root, "agent_table": t.WORKFLOW, "action": _LIMITED}
    if held.get("allow_all_session_roles") == "true":
        values["allow_all_session_roles"] = "false"
    mapped = _has_role_rows(build)
    if held.get("role_list") or not mapped:
        found = [build.snapshot.first(ROLE, "name", name_of(role)) for role in roles]
        values["role_list"] = ",".join(record["sys_id"] for record in found if record)
    mask = build.row("mask", t.MASK, Own(("agent",)), values, {"name": root}, {"role_list": "run_as.roles"})
    if not mapped:
        return [mask, *roles]
    links = [
        build.row(
            f"mask-role:{name_of(role).casefold()}",
            t.MASK_ROLE,
            Own(("agent_access_config", "role")),
            {"agent_access_config": ref(mask), "role": ref(role)},
        )
        for role in roles
    ]
    return [mask, *links, *roles]


def _has_role_rows(build: Build[Workflow]) -> bool:
    """Earlier releases keep the roles in a column, and so does a mask that was made on one."""
    gap, held = build.snapshot.gaps.get(t.MASK_ROLE), build.live("mask")
    if gap and gap.no_table:
        return False
    if build.adopted("workflow") and held.get("role_list"):
        return bool(build.snapshot.find(t.MASK_ROLE, "agent_access_config", held["sys_id"]))
    return True


def read(live: Snapshot, override: Record | None, mask: Record | None) -> RunAs | None:
    """None if it runs with all the roles of its caller, which no manifest can ask for."""
    if override and override.get("run_as_user"):
        user = live.follow(t.OVERRIDE, override, "run_as_user") or {}
        return RunAs.model_construct(user=user.get("user_name") or override["run_as_user"])
    if not mask or mask.get("action") != _LIMITED or mask.get("allow_all_session_roles") == "true":
        return None
    links = live.find(t.MASK_ROLE, "agent_access_config", mask["sys_id"])
    names = {name_at(live, t.MASK_ROLE, link, "role") or "" for link in links}
    names |= {(live.get(ROLE, each) or {}).get("name", each) for each in t.listed(mask.get("role_list", ""))}
    roles = sorted(filter(None, names))
    return RunAs.model_construct(roles=roles) if roles else None


def findings(build: Build[Workflow]) -> Iterator[Finding]:
    """Callers act with that user's rights, so a person's account is never newly put there."""
    row = user_row(build.entry)
    user = build.found(row) if row else {}
    is_new = user.get("sys_id") != build.live("override").get("run_as_user")
    if is_new and user.get("identity_type", "ai_agent") != "ai_agent":
        message = f'`run_as.user` names "{user.get("user_name")}", who is not an AI user.'
        yield error("manifest", message, "Name a user whose identity type is AI agent, or use `roles`.")
    live, first = build.snapshot, build.live("override")
    for other in live.find(t.OVERRIDE, "usecase_configuration", build.live("workflow").get("sys_id")):
        if other["sys_id"] != first.get("sys_id") and other.get("run_as_user", "") != user.get("sys_id", ""):
            stranger = live.follow(t.OVERRIDE, other, "run_as_user") or {}
            name = stranger.get("user_name") or other.get("run_as_user")
            whom = f'"{name}"' if name else "its caller"
            message = f"by {t.OVERRIDE}/{other['sys_id']} it also runs as {whom}, which apply leaves."
            yield warning("unclaimed", message, "Check that this is meant for that domain, or change it.")
