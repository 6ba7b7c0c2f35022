from collections.abc import Iterator

from a2a_iac.findings import Finding, error, warning
from a2a_iac.kinds.callback.export import callback_for
from a2a_iac.kinds.callback.spec import ADD_CALLBACK
from a2a_iac.kinds.inbound_client import tables as t
from a2a_iac.kinds.inbound_client.inventory import profile
from a2a_iac.kinds.inbound_client.reading import admits, find_all, read, table_of
from a2a_iac.kinds.inbound_client.rows import ROLES, rows, user_row
from a2a_iac.kinds.inbound_client.spec import InboundClient, InboundKey
from a2a_iac.kinds.inbound_client.switches import named, switches
from a2a_iac.kinds.inbound_client.verify import jobs
from a2a_iac.kinds.settings.rows import current, expected, export_too
from a2a_iac.kinds.settings.spec import INBOUND, MODE, OUTBOUND, declared
from a2a_iac.kit.build import Build
from a2a_iac.kit.doctor import stock_checks
from a2a_iac.kit.export import Export
from a2a_iac.kit.kind import Kind, Manifests, Remark, mistake


def _check(client: InboundClient, manifests: Manifests) -> Iterator[Remark]:
    if isinstance(client.auth, InboundKey) and not client.only_a2a:
        yield mistake(
            "a key is always limited to A2A.", "Remove `only_a2a`, or use `type: oauth`.", "only_a2a"
        )
    if client.callback is None and declared(manifests.entries, MODE) == "async":
        message = "`communication_mode` is async, so this client needs a callback."
        yield Remark(error("async-no-callback", message, ADD_CALLBACK))


def _check_instance(build: Build[InboundClient]) -> Iterator[Finding]:
    client = build.entry
    yield from _check_user(build)
    if (
        client.only_a2a
        and not isinstance(client.auth, InboundKey)
        and build.dictionary.lacks(t.ENTITY, t.RESTRICTION)
    ):
        message = (
            f"this release has no {t.ENTITY}.{t.RESTRICTION}, so the client could call any API as its user."
        )
        yield error("schema", message, "Use `type: api_key`, or accept that with `only_a2a: false`.")
    if not client.callback and expected(build, MODE) == "async":
        message = "the instance's A2A channel is asynchronous, so it refuses a caller with no callback."
        yield warning(
            "async-no-callback", message, "Add `callback`, or set `settings: {communication_mode: sync}`."
        )
    if isinstance(client.auth, InboundKey) and not build.live("key"):
        name = client.name or build.key
        hint = f'After apply, copy the token of "{name}" from the {t.API_KEY} table (REST API Key).'
        if not build.dictionary.link(t.API_KEY, t.AUTH_SCOPE):
            hint += " Set its auth scope to a2aauthscope there too: the dictionary does not show that column."
        yield warning(
            "key-generated", "the instance generates this client's key, and a2a-iac never reads it.", hint
        )


def _check_user(build: Build[InboundClient]) -> Iterator[Finding]:
    name, user = build.entry.user, build.found(user_row(build.entry))
    if not user:
        return
    if t.USER_ROLE in build.snapshot.gaps:
        yield warning(
            "role-missing", f'the roles of "{name}" cannot be read.', f"It needs {', '.join(ROLES)}."
        )
    elif lacking := [role for role in ROLES if not build.live(f"holds:{role}")]:
        message = f'the user "{name}" lacks {", ".join(lacking)}, so its calls will be refused.'
        yield warning("role-missing", message, "Have an administrator grant that: a2a-iac grants no roles.")
    if user.get("active") == "false" or user.get("locked_out") == "true":
        yield warning("role-missing", f'the user "{name}" is inactive or locked out.', "Restore the account.")


def _export(export: Export, address: str, client: InboundClient) -> InboundClient:
    export_too(export, OUTBOUND, INBOUND, MODE)
    if current(export.live, MODE) == "async":
        client = client.model_copy(update=callback_for(export, client.name))
    table = table_of(export.live, export.records[address])
    return export.adopting(address, client, export.live.find(table, "name", client.name))


INBOUND_CLIENT = Kind(
    spec=InboundClient,
    section="inbound_clients",
    about="Callers of exposed agents, by key.",
    check=_check,
    tables=t.tables,
    roots=(t.ENTITY, t.API_KEY),
    rows=rows,
    read=read,
    find_all=find_all,
    headline=lambda reading: [reading.entry.user, reading.entry.auth.type],
    admits=admits,
    check_instance=_check_instance,
    export=_export,
    doctor=lambda live: stock_checks(live, [t.A2A_SCOPE, t.A2A_POLICY], "warning"),
    switches=switches,
    named=named,
    verify=jobs,
    profile=profile,
)
