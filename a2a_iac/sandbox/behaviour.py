"""Switches for what differs between instances, or what no public evidence settles."""

import difflib
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar

T = TypeVar("T")


def _switch(default: T, description: str, *others: T) -> T:
    choices = (default, *others) if others else ()
    return field(default=default, metadata={"description": description, "choices": choices})


# Slots, so that assigning to a misspelt switch fails.
@dataclass(slots=True, kw_only=True)
class Behaviour:
    """Any switch may be changed while the sandbox runs."""

    request_ms: float = _switch(0.0, "Delay before each HTTP request to the instance is served")
    read_ms: float = _switch(0.0, "Time a read holds one of the four workers, in a batch too")
    write_ms: float = _switch(0.0, "Time a write holds one of the four workers, in a batch too")
    card_ms: float = _switch(0.0, "Delay before a demo agent serves its card")

    batch: bool = _switch(True, "The Batch API is available")
    batch_reversed: bool = _switch(False, "Batch items run, and are answered, last to first")
    batch_cutoff_seconds: float = _switch(30.0, "Worker time after which a batch's rest is unserviced")
    batch_cutoff_applies: bool = _switch(False, "The item running at the cut-off still takes effect")

    basic_auth_restricted: bool = _switch(False, "Basic auth needs `snc_basic_auth_api_access`")
    client_credentials: bool = _switch(True, "The client `a2a-iac` may use the client credentials grant")
    token_seconds: float = _switch(1800.0, "Lifetime of an OAuth access token")
    token_reused: bool = _switch(True, "Asking again returns the same token, with less time left")
    session_seconds: float = _switch(1800.0, "Idle time after which a signed-in session ends")
    elevation: str = _switch("works", "What becomes of signing in and elevating", "mfa", "refused")
    elevation_in_batch: bool = _switch(True, "A session's elevation covers its batch items")
    acl_needs_elevation: bool = _switch(True, "ACL writes are refused outside an elevated session")

    unknown_query_column: str = _switch("drop", "Fate of a term on an unknown column", "no_rows", "forbid")
    caret_escape: bool = _switch(False, "`^^` in a query stands for a caret")
    case_sensitive: bool = _switch(False, "`=` and `IN` tell upper case from lower")
    strict_headers: bool = _switch(False, "Every call needs `Accept`, and every write `Content-Type`")
    dictionary_readable: bool = _switch(True, "The dictionary, table and choice lists can be read")
    preferences_private: bool = _switch(False, "Other users' preferences are hidden, but counted")

    discard_acl_ids: bool = _switch(True, "ACLs and their role rows ignore a supplied `sys_id`")
    discard_all_ids: bool = _switch(False, "So does every other table but `sys_user_preference`")
    transaction_scope: bool = _switch(True, "`sysparm_transaction_scope` is honoured")
    transaction_scope_in_batch: bool = _switch(True, "It is honoured on batch items too")
    scope_enforced: bool = _switch(True, "An application's rows can be changed only from its scope")
    script_writer: bool = _switch(True, "Script columns can be written; otherwise they are dropped")
    invalid_choice: str = _switch("keep", "What an unknown choice does to its column", "blank", "store")
    dangling_references: bool = _switch(True, "A reference to no row is stored; otherwise it is emptied")
    mandatory_enforced: bool = _switch(False, "A write that leaves a mandatory column empty is refused")
    unknown_body_column: str = _switch("drop", "Fate of a written column that does not exist", "forbid")
    crlf_normalised: bool = _switch(False, "CRLF in written text becomes LF")
    trims: bool = _switch(False, "White space around written text is removed")
    secret_needs_display_flag: bool = _switch(False, "Secrets need `sysparm_input_display_value=true`")
    ciphertext_stable: bool = _switch(True, "An unchanged secret reads as the same ciphertext each time")

    snc_internal: bool = _switch(True, "An ACL with no role is given `snc_internal`")
    snc_internal_with_attribute: bool = _switch(False, "So is one that has a security attribute")
    empty_acl_refused: bool = _switch(False, "Inserting an active ACL with no security attribute fails")
    import_runs_rules: bool = _switch(False, "Business rules run while an update set is imported")

    agents_installed: bool = _switch(True, "The `sn_aia` tables exist")
    later_release: bool = _switch(True, "The columns that later releases add to the agent tables exist")
    external_tables_writable: bool = _switch(True, "The `sn_aia_external_agent_*` tables accept writes")
    agent_config_created: bool = _switch(True, "Inserting an agent creates its configuration row")
    agent_config_active: bool = _switch(True, "That row starts active")
    version_readable: bool = _switch(True, "`sn_aia_version` can be read")
    version_writable: bool = _switch(True, "`sn_aia_version` can be updated; it never accepts an insert")
    rename_changes_internal_name: bool = _switch(False, "Renaming an agent changes its `internal_name`")
    rename_moves_acl: bool = _switch(False, "An agent's ACLs follow a change of its `internal_name`")
    agent_delete_cascades_card: bool = _switch(False, "Deleting an agent deletes its card and skills")
    virtual_agent_short_name: bool = _switch(False, "The stock chat assistant is named `Virtual Agent`")

    alias_description: bool = _switch(False, "`sys_alias` has a `description` column")
    alias_ids_unique: bool = _switch(True, "Two aliases whose names give the same `id` are refused")
    second_connection: str = _switch("allow", "An alias's second active connection", "refuse", "replace")
    credential_type_filled: bool = _switch(False, "A new credential's `type` is filled from its table")
    client_profile_created: bool = _switch(False, "An inbound OAuth client gets a default profile too")

    callback_link_column: str = _switch("connection_alias", "The registry's alias column, or `none`")
    callback_state_on_insert: str = _switch("", "The state of a new callback that is given none")
    callback_state_writable: bool = _switch(True, "A callback's state can be written over REST")
    callback_url_resets_state: bool = _switch(True, "Changing a callback's URL undoes its verification")
    callback_url_unique: bool = _switch(False, "A second callback with the same URL is refused")
    callback_cascades: bool = _switch(False, "Deleting a callback deletes its alias and connection")

    api_key_scope_column: str = _switch("auth_scope", "The auth scope column of `api_key`, or `none`")
    api_key_token_readable: bool = _switch(False, "A generated API key reads back as plain text")
    card_needs_auth: bool = _switch(False, "An exposed agent's card needs the same sign-in as a call")

    @classmethod
    def parse(cls, settings: Iterable[str]) -> Self:
        """Read `name=value` pairs; raises ValueError for one that makes no sense."""
        switches = {switch.name: switch for switch in fields(cls)}
        values: dict[str, Any] = {}
        for setting in settings:
            name, equals, text = setting.partition("=")
            name = name.strip().replace("-", "_")
            if not equals:
                raise ValueError(f'"{setting}" is not of the form NAME=VALUE')
            if name not in switches:
                close = difflib.get_close_matches(name, switches, n=1)
                hint = f'Did you mean "{close[0]}"?' if close else f"There are: {', '.join(switches)}"
                raise ValueError(f'the sandbox has no switch "{name}". {hint}')
            switch = switches[name]
            values[name] = _value(name, text.strip(), switch.default, switch.metadata["choices"])
        return cls(**values)


def _value(name: str, text: str, default: object, choices: tuple[str, ...]) -> object:
    if isinstance(default, bool):
        if text.lower() in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            return text.lower() in ("true", "yes", "on", "1")
        expected = "true or false"
    elif isinstance(default, float):
        if re.fullmatch(r"[0-9]*\.?[0-9]+", text) and math.isfinite(float(text)):
            return float(text)
        expected = "a number, zero or more"
    elif choices:
        if text in choices:
            return text
        expected = f"one of {', '.join(choices)}"
    else:
        if re.fullmatch(r"[a-z0-9_]*", text):
            return text
        expected = "a name in lower-case letters, digits and underscores"
    raise ValueError(f'{name} must be {expected}, not "{text}"')
