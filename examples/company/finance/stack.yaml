stack: finance

credentials:
  gateway: {name: Agent Gateway Key, existing: true}

acls:
  staff: {roles: [catalog]}

defaults:
  agents:
    provider: {card_url: "{{ gateway }}/{{ key }}/.well-known/agent-card.json"}
    alias: {auth: gateway}
    acl: staff
    labels: {owner: finance-systems}
    tests: [{send: Hello, expect: Hello}]
