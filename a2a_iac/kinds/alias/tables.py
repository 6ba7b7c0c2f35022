from a2a_iac.engine.tables import DESTINATION, PLAIN, WEAK, ConnectionGate, Field, Parent, Table, plain, to
from a2a_iac.kinds.credentials import ROOTS
from a2a_iac.kinds.credentials import TABLES as CREDENTIAL_TABLES

ALIAS = "sys_alias"
CONNECTION = "http_connection"
MID_SERVER = "ecc_agent"
MID_CLUSTER = "ecc_agent_cluster"

TABLES = (
    Table(ALIAS, plain("name", "id", "connection_type") | {"parent": to(ALIAS)}),
    Table(
        CONNECTION,
        {
            "active": PLAIN,
            "connection_url": DESTINATION,
            "connection_alias": to(ALIAS),
            "credential": to(*ROOTS),
            "app_scope": WEAK,
            "order": WEAK,
            "use_mid": Field(meaning=lambda text: text == "true"),
            "mid_selection": PLAIN,
            "mid_server": to(MID_SERVER),
            "mid_cluster": to(MID_CLUSTER),
            "connection_timeout": Field(meaning=lambda text: text or "0"),
        },
        Parent("connection_alias"),
        ConnectionGate({"active": "false", "credential": ""}),
        base="sys_connection",
    ),
    Table(
        "sys_wdf_external_connection_mapping",
        {"asset_id": to(ALIAS)},
        Parent("asset_id", generates=True),
        owner="others",
        optional=True,
    ),
    Table(MID_SERVER, plain("name"), owner="others", optional=True),
    Table(MID_CLUSTER, plain("name"), owner="others", optional=True),
    *CREDENTIAL_TABLES,
)
