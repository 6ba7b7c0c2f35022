# One entry a table. `extends` names its parent; every other key is a column:
#
#   TYPE [LENGTH] [>REFERENCED_TABLE] [CHOICE|CHOICE] [=DEFAULT] [mandatory] [read_only] [fixed] [later]
#
# `fixed` columns cannot change after the insert; `later` ones exist in later releases only.
# Only sys_alias and sys_properties have published lengths: the others are this model's guesses.
# A table with no parent also gets sys_id and the audit columns.

sys_metadata:
  sys_scope: reference >sys_scope read_only
  sys_name: string 255 read_only
  sys_update_name: string 250 read_only
  sys_policy: string 40 read_only

# The dictionary. Its rows are generated from this file.
sys_db_object:
  name: string 80
  label: string 80
  super_class: reference >sys_db_object
  ws_access: boolean
  sys_scope: reference >sys_scope
sys_dictionary:
  name: table_name
  element: string 80
  column_label: string 80
  internal_type: reference >sys_glide_object
  max_length: integer
  reference: table_name
  default_value: string 512
  choice: integer
  mandatory: boolean
  read_only: boolean
  active: boolean
sys_choice:
  name: table_name
  element: string 80
  value: string 255
  label: string 255
  language: string 40
  sequence: integer
  inactive: boolean

# The platform
sys_scope: {name: string, scope: string 40, version: string 40, active: boolean =true}
sys_store_app: {extends: sys_scope}
sys_properties:
  extends: sys_metadata
  name: string 100 mandatory
  value: string 4000
  type: string 40 =string
  description: string 512
  ignore_cache: boolean
  is_private: boolean
  read_roles: user_roles
  write_roles: user_roles
sys_user:
  user_name: string 100
  name: string
  user_password: password
  active: boolean =true
  locked_out: boolean
  password_needs_reset: boolean
  web_service_access_only: boolean
  identity_type: string 40
sys_user_group: {name: string 80, active: boolean =true}
sys_user_grmember: {user: reference >sys_user, group: reference >sys_user_group}
sys_user_role: {extends: sys_metadata, name: string 100, description: string 1000}
sys_user_has_role: {user: reference >sys_user, role: reference >sys_user_role}
sys_user_preference: {name: string, value: string 65000, user: reference >sys_user, system: boolean}
sys_hub_flow: {extends: sys_metadata, name: string, internal_name: string, type: string 40}
sys_script_include: {extends: sys_metadata, name: string 100, script: script, active: boolean =true}
sys_attachment:
  table_name: table_name
  table_sys_id: string 32
  file_name: string
  content_type: string
  size_bytes: integer
sys_update_set: {name: string 80, application: reference >sys_scope =global, state: string 40}
sys_update_xml:
  name: string
  action: string 40
  target_name: string
  category: string 40 =customer
  application: reference >sys_scope
  update_set: reference >sys_update_set
  sys_recorded_at: string 40
  payload: string 65000

# Access control
sys_security_type: {extends: sys_metadata, name: string 100}
sys_security_operation: {extends: sys_metadata, name: string 100}
sys_security_attribute: {extends: sys_metadata, name: string 100}
sys_security_acl:
  extends: sys_metadata
  name: string 512 mandatory
  type: reference >sys_security_type mandatory fixed
  operation: reference >sys_security_operation mandatory
  decision_type: choice allow|deny =allow
  active: boolean =true
  admin_overrides: boolean =true
  advanced: boolean
  local_or_existing: radio Local|Existing =Local
  security_attribute: reference >sys_security_attribute
  applies_to: conditions
  condition: conditions
  controlled_by_refs: string
  description: string 4000
  script: script_plain
sys_security_acl_role:
  extends: sys_metadata
  sys_security_acl: reference >sys_security_acl mandatory
  sys_user_role: reference >sys_user_role mandatory
sys_agent_access_role_configuration:
  extends: sys_metadata
  name: string mandatory
  agent: document_id mandatory
  agent_table: table_name mandatory
  action: choice limit_to_roles| mandatory
  role_list: glide_list
  allow_all_session_roles: boolean
  description: string 4000
sys_agent_access_role_mapping:
  extends: sys_metadata
  agent_access_config: reference >sys_agent_access_role_configuration
  role: reference >sys_user_role

# Aliases, connections and credentials
sys_alias:
  extends: sys_metadata
  name: string 255 mandatory
  id: string 255 read_only
  type: string 40 connection|credential =connection mandatory
  connection_type: string 40 http_connection|jdbc_connection|sys_connection|orch_jms_ds =http_connection
  multiple_connections: boolean
  is_internal: boolean
  parent: reference >sys_alias fixed
  retry_policy: reference >sys_retry_policy
  configuration_template: reference >sys_alias_templates
  description: translated_text 4000
sys_connection:
  name: string mandatory
  active: boolean =true
  connection_alias: reference >sys_alias mandatory
  credential: reference >discovery_credentials
  app_scope: reference >sys_scope =global mandatory
  application: reference >ecc_agent_application
  host: string
  protocol: string 40
  port: string 40
  order: integer =100
  connection_timeout: integer
  connection_retries: integer =0
  use_mid: boolean
  is_internal: boolean
  mid_selection: string 40 auto_select|specific_mid_server|specific_mid_cluster =auto_select
  mid_server: reference >ecc_agent
  mid_cluster: reference >ecc_agent_cluster
  capabilities: glide_list
  extended_attributes: glide_var
  sys_domain: domain_id =global
http_connection:
  extends: sys_connection
  connection_url: url
  url_builder: boolean
  base_path: string 1024
  mutual_auth: boolean
  protocol_profile: reference >sys_protocol_profile
  mid_protocol_profile: reference
ecc_agent: {name: string}
ecc_agent_cluster: {name: string}
sys_protocol_profile: {protocol: string 40, default_port: integer, keystore: reference >sys_certificate}
sys_retry_policy:
  extends: sys_metadata
  name: string 40
  connection_type: string 40 =http_retry_conditions
  retry_strategy: choice fixed_time_interval|exponential_backoff|retry_after
  count: integer
  interval: integer
  max_elapsed_time: integer
  condition: conditions
  restrict_to: string
sys_outbound_http_log:
  method: string 40
  url: url
  hostname: string
  response_status: integer
  response_time: integer
  source_table: table_name
  source_record: document_id
  mid_server: string
  log_level: string 40
  request_headers: string 4000
sys_wdf_external_connection_mapping: {asset_id: document_id, table_name: table_name}
discovery_credentials:
  name: string
  active: boolean =true
  type: string 40
  classification: string 40
  applies_to: string 40 =all
  order: integer =100
  application: reference >sys_scope =global
  tag: glide_list
  lookup_key: string 40 =credential_id
  credential_store_type: string 40 =other
  use_high_security: boolean
  mid_list: glide_list
basic_auth_credentials: {extends: discovery_credentials, user_name: string, password: password2}
api_key_credentials:
  extends: discovery_credentials
  api_key: password2
  api_key_header_name: string
  api_key_prefix: string
oauth_2_0_credentials:
  extends: discovery_credentials
  oauth_entity_profile: reference >oauth_entity_profile
  integration_type: choice system|personal =system

# OAuth
oauth_entity:
  extends: sys_metadata
  name: string
  client_id: string
  client_secret: password2
  comments: string 4000
  type: string 40 oauth_provider|client
  active: boolean =true
  default_grant_type: >-
    choice 100 client_credentials|authorization_code|password|urn:ietf:params:oauth:grant-type:token-exchange
    urn:ietf:params:oauth:grant-type:jwt-bearer|urn:ietf:params:oauth:grant-type:saml2-bearer
  inbound_grant_type: choice not_applicable|client_credential|authz_code|multiple
  send_client_credentials_as: >-
    choice request_body_parameter|basic_authorization_header|private_key_jwt_with_client_id
  token_url: url
  auth_url: url
  redirect_url: url
  refresh_token_url: url
  revoke_token_url: url
  access_token_lifespan: integer =1800
  refresh_token_lifespan: integer =8640000
  user: reference >sys_user
  token_format: string 40 =opaque
  sub_claim: string 40 =sys_id
  scope_restriction_status: choice unrestricted|useraccount|restricted =unrestricted
  client_type: string 40
  access: string 40 =public
  code_challenge_method: string 40 =S256
  public_client: boolean
  use_pkce: boolean
  use_mutual_auth: boolean
  oauth_api_script: reference >sys_script_include
  jwt_provider: reference >jwt_provider
oauth_entity_profile:
  extends: sys_metadata
  name: string 300
  grant_type: >-
    choice 100 client_credentials|authorization_code|password|urn:ietf:params:oauth:grant-type:token-exchange
    urn:ietf:params:oauth:grant-type:jwt-bearer|urn:ietf:params:oauth:grant-type:saml2-bearer
  default: boolean
  oauth_entity: reference >oauth_entity
  jwt_provider: reference >jwt_provider
  audience: string
  token_source: string 40
  requested_token_type: string
  oauth_resources: glide_list
  saml2_assertion_producer: reference
oauth_entity_scope:
  extends: sys_metadata
  oauth_entity: reference >oauth_entity
  name: string
  oauth_entity_scope: string 1000
  in_default_profile: boolean
oauth_entity_profile_scope:
  extends: sys_metadata
  oauth_entity_profile: reference >oauth_entity_profile
  oauth_entity_scope: reference >oauth_entity_scope
oauth_requestor_profile: {requestor_id: string}
oauth_credential:
  oauth_requestor_profile: reference >oauth_requestor_profile
  type: string 40
  expires: glide_date_time
  token: password2
sys_certificate:
  name: string mandatory
  active: boolean =true
  type: string 40
  key_store_password: password2
  expires: glide_date_time
jwt_keystore_aliases:
  extends: sys_metadata
  name: string
  active: boolean =true
  signing_keystore: reference >sys_certificate
  signing_key_password: password2
  signing_algorithm: string 40
  kid: string
  certificate_thumbprint: string
  expiry: glide_date_time
jwt_provider:
  extends: sys_metadata
  name: string
  jwt_keystore_alias: reference >jwt_keystore_aliases
  expiry_interval: integer
jwt_claim_validation:
  jwt_provider: reference >jwt_provider
  name: string
  claim_value: string
  claim_value_type: string 40 =string
  is_standard_claim: boolean

# External agents
sn_aia_external_agent_protocol: {name: string, version: string 40, active: boolean =true, description: string 4000}
sn_aia_external_agent_provider:
  name: string
  agent_card_url: url
  api_type: table_name
  api: document_id
  connection_credential_alias: reference >sys_alias
  version: string 40
  transform_script: script
  rest_message: reference >sys_rest_message
  is_secondary: boolean
sn_aia_external_agent_discovery:
  provider: reference >sn_aia_external_agent_provider
  protocol: reference >sn_aia_external_agent_protocol
  type: choice well_known_uri|
  active: boolean
  version: string 40
sn_aia_external_agent_card:
  extends: sys_metadata
  name: string
  description: string 4000
  version: string 100
  url: url
  details: json
  agent: reference >sn_aia_agent
  discovery_provider: reference >sn_aia_external_agent_discovery
sn_aia_external_agent_skill:
  extends: sys_metadata
  name: string
  description: string 4000
  tags: json
  card: reference >sn_aia_external_agent_card
sn_aia_external_agent_configuration:
  extends: sys_metadata
  name: string
  external_agent_provider: reference >sn_aia_external_agent_provider
  external_agent_id: string
  synchronous: boolean
  analyse_response: boolean
sn_aia_external_agent_callback_registry: {url: url, state: string 40}
sn_aia_external_agent_exec_history:
  direction: choice outbound|inbound
  state: string 40
  protocol: string
  method: string
  type: string 40
  mode: string 40
  associated_table: table_name
  associated_record: document_id
  context_id: string
  task_id: string
  payload: json

# Agents
sn_aia_strategy: {extends: sys_metadata, name: string, type: string 40}
sn_aia_agent:
  extends: sys_metadata
  name: string
  internal_name: string 512 read_only
  description: string 4000 mandatory
  role: translated_text
  instructions: string 8000
  agent_type: choice internal|external|voice|aia_internal =internal
  external_agent_configuration: reference >sn_aia_external_agent_configuration
  strategy: reference >sn_aia_strategy =f0bff21f9f13c6108f431597d90a1c74
  channel: choice nap|nap_and_va
  record_type: choice custom|template|promoted|aia_internal =custom
  processing_message: string 1000
  post_processing_message: string 1000
  applicability_script: script
  context_processing_script: script
  proficiency: string 8000
  inputs: translated_text =[]
  outputs: translated_text =""
  advanced_mode: boolean
  parent: reference >sn_aia_agent
  source_id: reference >sn_aia_agent
  compiled_handbook: string 8000
  condition: conditions
  extension_configuration: string 4000 later
  required_translations: string 4000 later
  research: boolean later
  root_agent_id: string 32 later
sn_aia_agent_config:
  extends: sys_metadata
  agent: reference >sn_aia_agent
  active: boolean =true
  public: boolean
  run_as_user: reference >sys_user
  agent_learning: boolean
  doc_url: url
  icon_url: url
  sys_overrides: reference >sn_aia_agent_config
  sys_domain: domain_id =global
  current_version: reference >sn_aia_version later
  specialist_enabled: boolean later
  agent_descriptor: choice require_caller_id|created_by_ai_agent_advisor|created_by_build_agent later
sn_aia_version:
  extends: sys_metadata
  target_table: table_name
  target_id: document_id
  version_name: string
  version_number: integer
  state: choice draft|committed|published|withdrawn
  instructions: string 8000
  condition: conditions
  sys_domain: domain_id =global
  applicability_script: script later
  base_version: reference >sn_aia_version later
  change_description: string 4000 later
  layer: string 40 =overlay later
  short_description: string later
  snapshot: json later
sn_aia_execution_plan:
  agent: reference >sn_aia_agent
  usecase: reference >sn_aia_usecase
  team: reference >sn_aia_team
  conversation: reference
  state: choice queued|ready|in_progress|wrap_up|completed|terminated|abandoned|deleted
  state_reason: "choice security_violation|planning_failed|execution_failed|no_activity|\
    fallback_redirected|live_agent_requested|user_exited"
  status: choice success|error
  run_type: choice api|chat|evaluation|testing|trigger|a2a
  objective: string 8000
  execution_time_ms: integer
  execution_mode: string 40
  related_task_table: table_name
  related_task_record: document_id
  context: json
  metadata: json
  start_time: glide_date_time
  end_time: glide_date_time
sn_aia_execution_task:
  execution_plan: reference >sn_aia_execution_plan
  parent: reference >sn_aia_execution_task
  order: integer
  type: choice agent|tool|gen_ai|communicator|manager|access_verification
  status: choice queued|ready|ongoing|success|error|cancelled
  target_document_id: document_id
  target_document_table: table_name
  description: string 4000
  output: json
  metadata: json
  start_time: glide_date_time
  end_time: glide_date_time
  execution_time_ms: integer

# Workflows
sn_aia_team: {extends: sys_metadata, name: string, description: string 4000, sys_domain: domain_id =global}
sn_aia_team_member:
  extends: sys_metadata
  team: reference >sn_aia_team
  agent: reference >sn_aia_agent
  memory_scope: string 40 =global
  sys_domain: domain_id =global
sn_aia_usecase:
  extends: sys_metadata
  name: string mandatory
  description: string 4000 mandatory
  internal_name: string 512
  team: reference >sn_aia_team
  base_plan: string 8000
  strategy: reference >sn_aia_strategy
  execution_mode: choice copilot|autopilot =copilot
  record_type: choice custom|template|aia_internal =custom
  applicability_script: script
  context_processing_script: script
  condition: conditions
  parent: reference >sn_aia_usecase
  source_id: reference >sn_aia_usecase
  advanced_mode: boolean
  sys_domain: domain_id =global
sn_aia_usecase_config_override:
  extends: sys_metadata
  usecase_configuration: reference >sn_aia_usecase
  active: boolean =true
  run_as_user: reference >sys_user
  sys_overrides: reference >sn_aia_usecase_config_override
  sys_domain: domain_id =global
sn_aia_trigger_configuration:
  extends: sys_metadata
  name: string mandatory
  internal_name: string 512
  description: string 4000
  active: boolean
  usecase: reference >sn_aia_usecase
  target_table: table_name mandatory
  condition: conditions mandatory
  objective_template: string 4000 mandatory
  channel: reference >sys_cs_channel mandatory
  trigger_flow_definition_type: >-
    choice record_create|record_update|record_create_or_update|email|scheduled|daily|weekly|monthly|ui_action
  trigger_flow: reference >sys_hub_flow
  run_as: string 80
  run_as_user: reference >sys_user
  run_as_script: script
  show_notifications: boolean
  enable_discovery: boolean
  portal: reference
  profile: reference
  notification_script: script
  business_rule: reference
  trigger_strategy: string 40
  run_time: glide_date_time
  run_dayofweek: integer
  run_dayofmonth: integer
  run_period: glide_date_time
  run_start: glide_date_time
  sys_overrides: reference >sn_aia_trigger_configuration
  sys_domain: domain_id =global
sn_aia_trigger_agent_usecase_m2m:
  extends: sys_metadata
  trigger_configuration: reference >sn_aia_trigger_configuration
  related_resource_table: table_name
  related_resource_record: document_id
  active: boolean
  objective_template: string 4000
  sys_domain: domain_id =global

# Display channels
sn_aia_skill_metadata:
  extends: sys_metadata
  name: string
  description: string 4000
  internal_name: string 512
  document_table: table_name
  document_id: document_id
sys_gen_ai_skill:
  extends: sys_metadata
  skill_table: table_name
  skill_document: document_id
  skill_name: string
  skill_description: string 4000
sys_gen_ai_skill_config:
  extends: sys_metadata
  skill_id: reference >sys_gen_ai_skill
  hint: string 4000
  active: boolean
  visible: boolean
  discoverable: boolean
  use_knowledge_graph: boolean
# These two refuse every filter. Their columns are not published.
sys_gen_ai_feature_mapping: {extends: sys_metadata}
sys_gen_ai_strategy_mapping: {extends: sys_metadata}
sys_cs_context_profile: {extends: sys_metadata, name: string, active: boolean =true, order: integer =100}
sys_cs_context_profile_skill:
  extends: sys_metadata
  context_profile: reference >sys_cs_context_profile
  skill_id: reference >sys_gen_ai_skill
sys_cs_context_profile_promoted_skill:
  extends: sys_metadata
  context_profile: reference >sys_cs_context_profile
  skill_id: reference >sys_gen_ai_skill
  order: integer
  condition: conditions
  condition_mode: string 40 =simple
sys_now_assist_deployment: {extends: sys_metadata, name: string}
sys_cs_channel: {extends: sys_metadata, name: string, synchronous: boolean}

# Inbound authentication
sys_auth_scope: {extends: sys_metadata, name: string, description: string 1000}
oauth_entity_auth_scope_mapping:
  extends: sys_metadata
  oauth_entity: reference >oauth_entity
  auth_scope: reference >sys_auth_scope
sys_api_access_scope:
  extends: sys_metadata
  name: string mandatory
  api: string mandatory
  auth_scope: reference >sys_auth_scope mandatory
  api_path: string
  version: string 40
  api_resource: string
  http_method: string 40
  active: boolean =true
  apply_all_methods: boolean =true
  apply_all_resources: boolean =true
  apply_all_versions: boolean =true
  disable_client_restriction: boolean
sys_api_access_policy:
  extends: sys_metadata
  name: string
  active: boolean =true
  api: string
  api_path: string
  version: string 40
  api_resource: string
  http_method: string 40
  apply_all_methods: boolean =true
  apply_all_resources: boolean =true
  apply_all_versions: boolean =true
inbound_auth_profile:
  extends: sys_metadata
  name: string
  active: boolean =true
  description: string 1000
  auth_processor: reference
std_http_auth:
  extends: inbound_auth_profile
  type: choice access_token|oidc_token|mTLS|basic_auth
  oauth_entity: reference >oauth_entity
http_key_auth: {extends: inbound_auth_profile, auth_parameter: reference >sys_token_auth_parameter}
sys_token_auth_parameter: {extends: sys_metadata, parameter_name: string, type: string 40}
sys_auth_profile_mapping:
  extends: sys_metadata
  api_access_policy: reference >sys_api_access_policy
  inbound_auth_profile: reference >inbound_auth_profile
api_key:
  name: string
  user: reference >sys_user
  active: boolean =true
  expires: glide_date_time
  token: password2 read_only
sys_cors_rule:
  extends: sys_metadata
  name: string mandatory
  domain: string mandatory
  rest_api: string mandatory
  active: boolean =true
  get: boolean
  post: boolean
  put: boolean
  patch: boolean
  delete: boolean
  access_control_allow_headers: string 1000
  max_age: integer

# Change requests
task:
  number: string 40
  state: integer =-5
  approval: string 40
  short_description: string 160
  description: string 4000
  correlation_id: string 100
  assignment_group: reference >sys_user_group
  work_start: glide_date_time
  work_end: glide_date_time
  work_notes: journal_input 4000
  close_notes: string 4000
change_request:
  extends: task
  type: string 40 =normal
  chg_model: reference
  start_date: glide_date_time
  end_date: glide_date_time
  on_hold: boolean
  conflict_status: string 40
  justification: string 4000
  implementation_plan: string 4000
  test_plan: string 4000
  backout_plan: string 4000
  close_code: choice successful|successful_issues|unsuccessful
std_change_record_producer: {extends: sys_metadata, name: string, active: boolean =true}
sys_journal_field: {name: table_name, element: string 80, element_id: string 32, value: string 4000}
