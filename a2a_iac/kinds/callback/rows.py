from a2a_iac.engine.read.snapshot import Snapshot
from a2a_iac.engine.rows import Generated, Later, Own, Ref, Row
from a2a_iac.engine.tables import Field, Table, plain
from a2a_iac.kinds import credentials
from a2a_iac.kinds.alias import rows as alias
from a2a_iac.kinds.alias.tables import ALIAS, CONNECTION
from a2a_iac.kinds.alias.tables import TABLES as ALIAS_TABLES
from a2a_iac.kinds.callback.spec import Callback
from a2a_iac.kit.build import Build, flag
from a2a_iac.kit.reading import Reading, View
from a2a_iac.servicenow.calls import Record
from a2a_iac.servicenow.dictionary import Dictionary
from a2a_iac.urls import is_url, origin

REGISTRY = "sn_aia_external_agent_callback_registry"
_VERIFIED = {"state": "verified"}
_NO_CONNECTION = (
    "The connection made for this callback was not found. Remove `auth`, and attach the credential by hand."
)


def tables(dictionary: Dictionary) -> tuple[Table, ...]:
    """No source names the column that links a callback to its alias, so the dictionary has to."""
    columns = plain("url", "state")
    if link := dictionary.link(REGISTRY, ALIAS):
        columns[link] = Field(to=(ALIAS,), spawned=True)
    return Table(REGISTRY, columns), *ALIAS_TABLES


def is_verified(record: Record) -> bool:
    return record.get("state") == _VERIFIED["state"]


def rows(build: Build[Callback]) -> list[Row]:
    url, root, link = build.entry.url, build.id("callback"), build.snapshot.tables[REGISTRY].spawned
    credential = credentials.rows(
        build, build.entry.auth, f"{build.key} callback", Ref(build.id("connection"), "credential")
    )
    instruction = f"open {url} in External Agent Callback Registries and press Verify URL."
    if link:
        alias_source = Generated(via=Ref(root, link))
        connection_source = Generated(("connection_alias",), hint=_NO_CONNECTION)
    else:
        alias_source = Generated(via=Ref(build.id("connection"), "connection_alias"))
        connection_source = Generated(("connection_url",), made_with=root, hint=_NO_CONNECTION)
    return [
        build.row(
            "callback",
            REGISTRY,
            Own(("url",)),
            _VERIFIED if build.address in build.context.facts.answering else {},
            labels={"state": "verified"},
            later=Later(after={"state": root}, awaited=_VERIFIED, instruction=instruction),
        ),
        build.row("alias", ALIAS, alias_source, optional=True),
        build.row(
            "connection",
            CONNECTION,
            connection_source,
            alias.connection_values(credential) | ({"connection_url": url} if _url_was_edited(build) else {}),
            {
                "connection_alias": Ref(build.id("alias")),
                "connection_url": url,
                **alias.connection_initial(build, build.key),
            },
            {"credential": "auth.type"},
            optional=not credential,
            guards=tuple(row.id for row in credential),
        ),
        *credential,
    ]


def _url_was_edited(build: Build[Callback]) -> bool:
    """The platform may keep only the start of the URL on the connection. Anything else there is an edit."""
    url, held = build.entry.url, build.live("connection").get("connection_url", "")
    return bool(held) and not (url.startswith(held) and is_url(held) and origin(held) == origin(url))


def _connection(view: View, record: Record) -> Record | None:
    live = view.live
    if (link := live.tables[REGISTRY].spawned) and record.get(link):
        return alias.connection_of(view, live.follow(REGISTRY, record, link))
    found = live.find(CONNECTION, "connection_url", record.get("url"))
    return next((c for c in found if c.get("sys_created_on", "") >= record.get("sys_created_on", "")), None)


def read(view: View, record: Record) -> Reading[Callback]:
    connection = _connection(view, record)
    auth, behind = credentials.read(view, connection)
    records = {"callback": record, "connection": connection, **behind}
    return Reading(view.read(Callback, records, auth=auth), records, {"verified": flag(is_verified(record))})


def find_all(live: Snapshot) -> list[Record]:
    return live.listing(REGISTRY, "url", "http")
