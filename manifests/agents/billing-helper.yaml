agents:
  billing-helper:
    # Written inline, these two are declared under the agent's key.
    provider:
      card_url: "{{ billing_url }}/.well-known/agent-card.json"
    alias:
      auth:
        type: oauth
        token_url: https://id.acme.io/token
        client_id: servicenow
        client_secret: {env: BILLING_SECRET}
        scopes: [a2a.invoke]
    acl: employees
    mode: async
    callback: results
    channels: [employee-chat]
    tests:
      - {send: "Where is my last invoice?", expect: invoice}
