workflows:
  security-incident:
    name: Security Incident Intake
    description: Sorts a reported security incident, and says which policy applies.
    steps: |
      1. Ask Incident Triage to categorise the incident.
      2. Ask it_policy_advisor which policy applies.
    agents: [policy-advisor, {name: Incident Triage}]
    acl: it-staff
    run_as: {roles: [itil]}
    channels: [panel]
