# The rows of a new instance, by table and sys_id. A key that starts with $ stands for an id derived
# from it, and so does a value. An id written out is the one that real instances have.
#
# One document for each format of the data file: an older file gains the rows of the later ones.

sys_scope:
  global: {name: Global, scope: global}
sys_store_app:
  $sn_aia: {name: Now Assist AI Agents, scope: sn_aia, version: 8.0.12}
sys_properties:
  $war: {name: glide.war, value: glide-australia-sandbox.zip}
  $outbound: {name: sn_aia.external_agents.enabled, value: "false", type: boolean, sys_scope: $sn_aia}
  $inbound: {name: sn_aia.internal_agents.enabled_external, value: "false", type: boolean, sys_scope: $sn_aia}

sys_user_role:
  2831a114c611228501d4ea6c309d626d: {name: admin}
  b0593b350a0a0aa7001d689e4542dc28: {name: public}
  $itil: {name: itil}
  $catalog: {name: catalog}
  $knowledge: {name: knowledge}
  $approver_user: {name: approver_user}
  $snc_internal: {name: snc_internal}
  $snc_external: {name: snc_external}
  $security_admin: {name: security_admin}
  $maint: {name: maint}
  $nobody: {name: nobody}
  $connection_admin: {name: connection_admin}
  $credential_admin: {name: credential_admin}
  $rest_service: {name: rest_service}
  $rest_api_access: {name: snc_platform_rest_api_access}
  $basic_auth_access: {name: snc_basic_auth_api_access}
  $script_writer: {name: snc_required_script_writer_permission}
  $aia_admin: {name: sn_aia.admin, sys_scope: $sn_aia}
  $aia_integration: {name: sn_aia.integration, sys_scope: $sn_aia}
sys_user:
  $admin: {user_name: admin, name: System Administrator, user_password: sandbox}
  $deployer: {user_name: deployer, name: Deployer, user_password: sandbox}
  $svc_a2a: {user_name: svc_a2a, name: A2A Service Account, web_service_access_only: "true"}
sys_user_has_role:
  $admin_1: {user: $admin, role: 2831a114c611228501d4ea6c309d626d}
  $admin_2: {user: $admin, role: $security_admin}
  $deployer_1: {user: $deployer, role: 2831a114c611228501d4ea6c309d626d}
  $deployer_2: {user: $deployer, role: $security_admin}
  $svc_a2a_1: {user: $svc_a2a, role: $aia_integration}
  $svc_a2a_2: {user: $svc_a2a, role: $rest_service}
  $svc_a2a_3: {user: $svc_a2a, role: $rest_api_access}

sys_security_type:
  fc55e9f79f8222109570e67e8a0a1c34: {name: gen_ai_agent}
  record: {name: record}
  REST_Endpoint: {name: REST_Endpoint}
sys_security_operation:
  create: {name: create}
  read: {name: read}
  write: {name: write}
  delete: {name: delete}
  execute: {name: execute}
sys_security_attribute:
  239bdf0c47d23110ba46ff58936d4330: {name: UserIsAuthenticated}

sn_aia_external_agent_protocol:
  3799a4ceffc66e10d635ffffffffffb9: {name: Agent2Agent (A2A) protocol}
  49e92cceffc66e10d635ffffffffff83: {name: Manual integration}
sys_hub_flow:
  5826f16dff82621078a6ffffffffffda:
    name: External AI Agent Card - A2A Protocol
    internal_name: external_ai_agent_card__a2a_protocol
    type: subflow
    sys_scope: $sn_aia
  1f6acb7eff426e50d635ffffffffffd9:
    name: External AI Agent Provider - A2A Protocol
    internal_name: ai_agent__a2a_protocol
    type: subflow
    sys_scope: $sn_aia
  $subflow: {name: Custom A2A Subflow, internal_name: custom_a2a_subflow, type: subflow}
sn_aia_strategy:
  de4aa3e60bd02210175740976877b262: {name: External Agent Executor, type: agent, sys_scope: $sn_aia}
  f0bff21f9f13c6108f431597d90a1c74: {name: ReAct, type: agent, sys_scope: $sn_aia}

sys_cs_context_profile:
  e93cab98c7c03110b65579a988c260c4: {name: Now Assist panel}
  e13840cf77d53110569156391e5a99ba: {name: Now Assist in Virtual Agent}
  $hr_assistant: {name: HR Assistant, order: "200"}
sys_now_assist_deployment:
  7bd9820f14475650f87711349c1171be: {name: Now Assist Panel - Platform (default)}
  fa46d11b772131101b53c5ed3c5a99c5: {name: Now Assist in Virtual Agent (default)}
sys_cs_channel:
  $a2a_channel: {name: AI Agent A2A Channel, synchronous: "false", sys_scope: $sn_aia}

sn_aia_agent:
  $triage:
    name: Incident Triage
    internal_name: global.global.Incident Triage
    description: Reads a new incident, sets its category and priority, and suggests an assignment group.
    role: You are an experienced service desk analyst.
    instructions: Categorise the incident, then choose its priority.
    channel: nap_and_va
sn_aia_agent_config:
  $triage_config: {agent: $triage, current_version: $triage_version}
sn_aia_version:
  $triage_version:
    target_table: sn_aia_agent
    target_id: $triage
    version_name: V1
    version_number: "1"
    state: published
    instructions: Categorise the incident, then choose its priority.

sys_auth_scope:
  $a2a_scope: {name: a2aauthscope, sys_scope: $sn_aia}
  $useraccount: {name: useraccount}
sys_api_access_scope:
  $a2a_access_scope:
    name: AI Agent A2A API Access Scope
    api: AI Agent A2A API
    api_path: sn_aia/a2a
    auth_scope: $a2a_scope
    sys_scope: $sn_aia
sys_api_access_policy:
  $a2a_policy:
    name: AI Agent A2A API Access Policy
    api: AI Agent A2A API
    api_path: sn_aia/a2a
    sys_scope: $sn_aia
  $table_policy: {name: Table API Access Policy, api: Table API, api_path: now/table}
std_http_auth:
  $a2a_profile: {name: OAuth in External AIA for A2A, type: access_token, sys_scope: $sn_aia, sys_policy: protected}
sys_auth_profile_mapping:
  $a2a_mapping: {api_access_policy: $a2a_policy, inbound_auth_profile: $a2a_profile, sys_scope: $sn_aia}
sys_token_auth_parameter:
  $api_key_header: {parameter_name: x-sn-apikey, type: auth_header}

--- # Format 2

sys_user_role:
  $oauth_admin: {name: oauth_admin}
  $change_manager: {name: change_manager}
  $sn_change_read: {name: sn_change_read}
sys_user:
  $ai_user: {user_name: ai_worker, name: AI Worker, identity_type: ai_agent}
sys_user_has_role:
  $admin_3: {user: $admin, role: $script_writer}
  $deployer_3: {user: $deployer, role: $script_writer}
sys_user_group:
  $mfa_exempt: {name: MFA Exempted User Group}
  $change_group: {name: Change Management}

ecc_agent:
  $mid_server: {name: mid-01}
ecc_agent_cluster:
  $mid_cluster: {name: mid-cluster}
sys_retry_policy:
  ef751ff07301330025d71afe2ff6a7f9: {name: Default HTTP Retry Policy}
sys_script_include:
  3e3a3a11c333210016194ffe5bba8f70: {name: OAuthUtil}
  $audience_script: {name: OAuthAudience}
sys_certificate:
  $keystore: {name: Agent Keystore, type: key_store}
jwt_keystore_aliases:
  $signing_key: {name: Agent Signing Key, signing_keystore: $keystore, signing_algorithm: rsa_256}
jwt_provider:
  $jwt_provider: {name: Agent JWT Provider, jwt_keystore_alias: $signing_key, expiry_interval: "300"}

sn_aia_strategy:
  b264c470ff1022106c36ffffffffff67: {name: ReActive Planner, sys_scope: $sn_aia}
sys_cs_channel:
  b023fcb3537321106167ddeeff7b12a8: {name: Now Assist Panel}
sn_aia_team:
  046db51eff942210d09effffffffffdb: {name: Default VA Team, sys_scope: $sn_aia}
  $incident_team: {name: Incident Handling, description: Takes a new incident to the right group.}
sn_aia_team_member:
  $incident_member: {team: $incident_team, agent: $triage}
sn_aia_usecase:
  $chat_workflow:
    name: Default VA Workflow
    internal_name: global.sn_aia.Default VA Workflow
    description: Answers in chat.
    team: 046db51eff942210d09effffffffffdb
    base_plan: Hand the request to the agent that suits it.
    strategy: b264c470ff1022106c36ffffffffff67
    record_type: aia_internal
    sys_scope: $sn_aia
  $incident_workflow:
    name: Incident Handling
    internal_name: global.global.Incident Handling
    description: Takes a new incident to the right group.
    team: $incident_team
    base_plan: Ask Incident Triage to categorise the incident.
    strategy: b264c470ff1022106c36ffffffffff67
sn_aia_usecase_config_override:
  $chat_override: {usecase_configuration: $chat_workflow, sys_scope: $sn_aia}
  $incident_override: {usecase_configuration: $incident_workflow, run_as_user: $ai_user}
sn_aia_version:
  $chat_version:
    target_table: sn_aia_usecase
    target_id: $chat_workflow
    version_name: V1
    version_number: "1"
    state: published
    instructions: Hand the request to the agent that suits it.
    sys_scope: $sn_aia
  $incident_version:
    target_table: sn_aia_usecase
    target_id: $incident_workflow
    version_name: V1
    version_number: "1"
    state: published
    instructions: Ask Incident Triage to categorise the incident.
sys_security_type:
  d9eb25b39fc222109570e67e8a0a1c6a: {name: gen_ai_workflow}
sys_security_acl:
  $chat_acl:
    name: global.sn_aia.Default VA Workflow
    type: d9eb25b39fc222109570e67e8a0a1c6a
    operation: execute
    local_or_existing: Existing
    security_attribute: 239bdf0c47d23110ba46ff58936d4330
    sys_scope: $sn_aia
  $incident_acl:
    name: global.global.Incident Handling
    type: d9eb25b39fc222109570e67e8a0a1c6a
    operation: execute
    local_or_existing: Existing
sys_security_acl_role:
  $incident_acl_role: {sys_security_acl: $incident_acl, sys_user_role: $itil}

std_change_record_producer:
  $change_template: {name: Deploy AI agents}
