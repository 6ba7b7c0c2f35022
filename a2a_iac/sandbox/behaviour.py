"""Switches for what differs between instances, or what no public evidence settles."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Self

from .switches import parse_settings, switch


# Slots, so that assigning to a misspelt switch fails.
@dataclass(slots=True, kw_only=True)
class Behaviour:
    """Any switch may be changed while the sandbox runs."""

    # Speed
    request_ms: float = switch(0.0, "Delay before each HTTP request to the instance is served")
    read_ms: float = switch(0.0, "Time a read holds one of the four workers, in a batch too")
    write_ms: float = switch(0.0, "Time a write holds one of the four workers, in a batch too")
    property_write_ms: float = switch(0.0, "Further time a property write takes, as caches are flushed")
    card_ms: float = switch(0.0, "Delay before a demo agent serves its card")

    # The Batch API
    batch: bool = switch(True, "The Batch API is available")
    batch_reversed: bool = switch(False, "Batch items run, and are answered, last to first")
    batch_cutoff_seconds: float = switch(30.0, "Worker time after which a batch's rest is unserviced")
    batch_cutoff_applies: bool = switch(False, "The item running at the cut-off still takes effect")

    # Signing in
    basic_auth_restricted: bool = switch(False, "Basic auth needs `snc_basic_auth_api_access`")
    client_credentials: bool = switch(True, "The client `a2a-iac` may use the client credentials grant")
    deploy_client_restricted: bool = switch(False, "Tokens of the client `a2a-iac` are limited to its scopes")
    scope_must_be_asked: bool = switch(False, "A restricted client's token has only the scopes asked for")
    token_seconds: float = switch(1800.0, "Lifetime of an OAuth access token")
    token_reused: bool = switch(True, "Asking again returns the same token, with less time left")
    session_seconds: float = switch(1800.0, "Idle time after which a signed-in session ends")
    elevation: str = switch("works", "What becomes of signing in and elevating", "mfa", "refused")
    elevation_in_batch: bool = switch(True, "A session's elevation covers its batch items")
    acl_needs_elevation: bool = switch(True, "ACL writes are refused outside an elevated session")

    # Reads
    unknown_query_column: str = switch("drop", "Fate of a term on an unknown column", "no_rows", "forbid")
    query_range_denied: str = switch(
        "none", "Tables that refuse range operators and sorting", "sn_aia", "all"
    )
    caret_escape: bool = switch(False, "`^^` in a query stands for a caret")
    case_sensitive: bool = switch(False, "`=` and `IN` tell upper case from lower")
    strict_headers: bool = switch(False, "Every call needs `Accept`, and every write `Content-Type`")
    dictionary_readable: bool = switch(True, "The dictionary, table and choice lists can be read")
    dictionary_defaults: bool = switch(True, "The dictionary shows the default value of each column")
    large_dictionary: bool = switch(False, "The dictionary lists 9,400 `var__m_*` pseudo-tables")
    pseudo_tables_readable: bool = switch(False, "Reading one gives no rows; otherwise a 400")
    preferences_private: bool = switch(False, "Other users' preferences are hidden, but counted")

    # Writes
    discard_acl_ids: bool = switch(True, "ACLs and their role rows ignore a supplied `sys_id`")
    discard_all_ids: bool = switch(False, "So does every other table but `sys_user_preference`")
    transaction_scope: bool = switch(True, "`sysparm_transaction_scope` is honoured")
    transaction_scope_in_batch: bool = switch(True, "It is honoured on batch items too")
    scope_enforced: bool = switch(True, "An application's rows can be changed only from its scope")
    script_writer: bool = switch(True, "Users with the script writer role can write script columns")
    sdk_lengths: bool = switch(True, "JSON columns are 4000 long, secrets 255 and translated text 40")
    long_columns_cut: bool = switch(False, "Columns longer than 255 cut text too")
    invalid_choice: str = switch("keep", "What an unknown choice does to its column", "blank", "store")
    dangling_references: bool = switch(True, "A reference to no row is stored; otherwise it is emptied")
    mandatory_enforced: bool = switch(False, "A write that leaves a mandatory column empty is refused")
    unknown_body_column: str = switch("drop", "Fate of a written column that does not exist", "forbid")
    crlf_normalised: bool = switch(False, "CRLF in written text becomes LF")
    trims: bool = switch(False, "White space around written text is removed")
    secret_needs_display_flag: bool = switch(False, "Secrets need `sysparm_input_display_value=true`")
    ciphertext_stable: bool = switch(True, "An unchanged secret reads as the same ciphertext each time")

    # ACLs
    snc_internal: bool = switch(True, "An ACL with no role is given `snc_internal`")
    snc_internal_with_attribute: bool = switch(False, "So is one that has a security attribute")
    empty_acl_refused: bool = switch(False, "Inserting an active ACL with no security attribute fails")
    local_attribute_emptied: bool = switch(True, "An ACL keeps its security attribute only if `Existing`")

    # Update sets
    update_set_capture: bool = switch(False, "Metadata writes are captured in the user's current update set")
    import_ties_reversed: bool = switch(False, "Updates with equal `sys_recorded_at` apply last to first")
    import_runs_rules: bool = switch(False, "Business rules run while an update set is imported")

    # Agents
    agents_installed: bool = switch(True, "The `sn_aia` tables exist")
    later_release: bool = switch(True, "The columns that later releases add to the agent tables exist")
    external_tables_writable: bool = switch(True, "The `sn_aia_external_agent_*` tables accept writes")
    agent_config_created: bool = switch(True, "Inserting an agent creates its configuration row")
    agent_config_active: bool = switch(True, "That row starts active")
    version_readable: bool = switch(True, "`sn_aia_version` can be read")
    version_writable: bool = switch(True, "`sn_aia_version` can be updated; it never accepts an insert")
    rename_changes_internal_name: bool = switch(False, "Renaming an agent changes its `internal_name`")
    rename_moves_acl: bool = switch(False, "An agent's or workflow's ACLs follow its `internal_name`")
    agent_delete_cascades_card: bool = switch(False, "Deleting an agent deletes its card and skills")
    virtual_agent_short_name: bool = switch(False, "The stock chat assistant is named `Virtual Agent`")

    # Workflows
    workflow_name_derived: bool = switch(True, "Inserting a workflow fills its `internal_name`")
    workflow_rename_changes_name: bool = switch(False, "Renaming a workflow changes its `internal_name`")
    workflow_script_template: bool = switch(False, "A new workflow's `applicability_script` returns false")
    workflow_version_follows: bool = switch(True, "Changing `base_plan` rewrites the published version")
    workflow_runs_from: str = switch("version", "The copy of the steps that a run follows", "base_plan")
    workflow_needs_override: bool = switch(True, "A workflow with no override row is off")
    workflow_delete_cascades_team: bool = switch(
        False, "Deleting a workflow deletes a team that no other has"
    )
    workflow_delete_cascades_override: bool = switch(False, "Deleting a workflow deletes its override rows")
    workflow_delete_cascades_triggers: bool = switch(False, "Deleting a workflow deletes its triggers")
    workflow_delete_cascades_acl: bool = switch(False, "Deleting a workflow deletes its ACLs")
    team_delete_cascades_members: bool = switch(False, "Deleting a team deletes its member rows")
    agent_delete_cascades_members: bool = switch(False, "Deleting an agent deletes its member rows")
    discard_workflow_ids: bool = switch(False, "Workflows, teams, members and overrides ignore a `sys_id`")
    role_mapping_table: bool = switch(True, "`sys_agent_access_role_mapping` exists, beside `role_list`")
    role_mask_needs_elevation: bool = switch(False, "Role mask writes need an elevated session")

    # Aliases and credentials
    alias_description: bool = switch(False, "`sys_alias` has a `description` column")
    alias_ids_unique: bool = switch(True, "Two aliases whose names give the same `id` are refused")
    second_connection: str = switch("allow", "An alias's second active connection", "refuse", "replace")
    credential_type_filled: bool = switch(False, "A new credential's `type` is filled from its table")
    client_profile_created: bool = switch(False, "An inbound OAuth client gets a default profile too")

    # Callbacks
    callback_link_column: str = switch("connection_alias", "The registry's alias column, or `none`")
    callback_state_on_insert: str = switch("", "The state of a new callback that is given none")
    callback_state_writable: bool = switch(True, "A callback's state can be written over REST")
    callback_url_resets_state: bool = switch(True, "Changing a callback's URL undoes its verification")
    callback_url_unique: bool = switch(False, "A second callback with the same URL is refused")
    callback_cascades: bool = switch(False, "Deleting a callback deletes its alias and connection")

    # Inbound calls
    api_key_scope_column: str = switch("auth_scope", "The auth scope column of `api_key`, or `none`")
    api_key_token_readable: bool = switch(False, "A generated API key reads back as plain text")
    card_needs_auth: bool = switch(False, "An exposed agent's card needs the same sign-in as a call")

    # Change requests
    change_api: bool = switch(True, "The Change Management API is available")
    change_body_read: bool = switch(False, "Creating a change by type or template reads the body too")
    change_state_float: bool = switch(False, "That API gives `state` as a number, such as `-1.0`")
    change_result_list: bool = switch(False, "That API gives one change as a list of one")

    @classmethod
    def parse(cls, settings: Iterable[str]) -> Self:
        """Read `name=value` pairs; raises ValueError for one that makes no sense."""
        return cls(**parse_settings(fields(cls), settings))
