providers:
  google-adk:
    name: Google ADK
    card_url: "{{ advisor_url }}/.well-known/agent-card.json"

aliases:
  advisor:
    name: IT Policy Advisor A2A
    auth:
      type: api_key
      header: Authorization
      scheme: Bearer
      key: {env: ADVISOR_KEY}

agents:
  policy-advisor:
    provider: google-adk
    alias: advisor
    acl: it-staff
    name: it_policy_advisor
    description: Answers IT security and compliance questions.
    channels: [panel, employee-chat]
    messages: {in_progress: Checking the policy, completed: Found the policy}
    tests:
      - {send: "What is the password policy?", expect: password}
