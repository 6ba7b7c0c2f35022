version: 1
stack: it-agents

settings:
  external_agents: true
  third_party_access: true
  communication_mode: sync

acls:
  it-staff: {roles: [itil, sn_aia.admin]}
  employees: {access: authenticated}

channels:
  panel: {type: panel}
  employee-chat: {type: chat, assistant: Now Assist in Virtual Agent}

callbacks:
  results:
    url: "{{ hooks_url }}"
    verify: probe
