stack: it

credentials:
  gateway: {name: Agent Gateway Key, existing: true}

acls:
  staff: {roles: [itil]}

defaults:
  agents:
    provider: {card_url: "{{ gateway }}/{{ key }}/.well-known/agent-card.json"}
    alias: {auth: gateway}
    acl: staff
    labels: {owner: service-desk}
    tests: [{send: Hello, expect: Hello}]
