exposed_agents:
  triage:
    name: Incident Triage
    tests:
      - {send: "My laptop will not start"}

inbound_clients:
  copilot:
    user: svc_a2a
    auth: {type: oauth, client_id: copilot, client_secret: {env: COPILOT_SECRET}}
