version: 1
stack: stored
settings: {external_agents: true, third_party_access: true, communication_mode: sync}
channels:
  panel: {type: panel}
callbacks:
  results:
    url: "{{ sandbox_url }}/demo/hooks/"
    verify: probe
    auth: {type: oauth, token_url: "{{ sandbox_url }}/token", client_id: snow, client_secret: {file: sample.txt}, scopes: [post]}
agents:
  advisor:
    provider: {card_url: "{{ sandbox_url }}/demo/.well-known/agent-card.json"}
    alias:
      auth: {type: api_key, scheme: Bearer, key: {file: sample.txt}}
    acl: {roles: [itil]}
    channels: [panel]
    messages: {completed: "{{ message }}"}
    protect: true
exposed_agents:
  triage: {name: Incident Triage}
inbound_clients:
  copilot: {user: svc_a2a, auth: {type: oauth, client_id: copilot, client_secret: {file: sample.txt}}}
  bot: {user: svc_a2a, auth: {type: api_key}}
