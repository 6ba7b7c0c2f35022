stack: hr

credentials:
  gateway: {name: Agent Gateway Key, existing: true}

acls:
  staff: {roles: [knowledge]}

defaults:
  agents:
    provider: {card_url: "{{ gateway }}/{{ key }}/.well-known/agent-card.json"}
    alias: {auth: gateway}
    acl: staff
    labels: {owner: hr-systems}
    tests: [{send: Hello, expect: Hello}]
