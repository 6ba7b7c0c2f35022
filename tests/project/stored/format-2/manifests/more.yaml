credentials:
  gateway: {type: basic, username: snow, password: {file: sample.txt}}
aliases:
  legacy: {url: "{{ sandbox_url }}/demo/legacy/", auth: gateway, connect_timeout: 20, labels: {owner: platform}}
workflows:
  help:
    description: Answers staff's questions.
    steps: Ask demo_agent, then Incident Triage.
    agents: [advisor, {name: Incident Triage}]
    acl: {roles: [itil]}
    run_as: {roles: [itil]}
