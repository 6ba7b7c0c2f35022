# The embedded instance and its demo agents. It needs no account, and its secrets are samples.
instance: sandbox

vars:
  advisor_url: "{{ sandbox_url }}/demo/it_policy_advisor"
  billing_url: "{{ sandbox_url }}/demo/billing_helper"
  hooks_url: "{{ sandbox_url }}/demo/hooks/"

overrides:
  aliases:
    advisor:
      auth: {key: {file: environments/sample-secret.txt}}
    billing-helper:
      auth: {type: none}
  inbound_clients:
    copilot:
      auth: {client_secret: {file: environments/sample-secret.txt}}
