instance: https://acmedev.service-now.com
auth: {type: oauth, client_id: a2a-iac, client_secret: {env: SN_DEV_CLIENT_SECRET}}
elevation: {username: deployer, password: {env: SN_DEV_PASSWORD}}

vars:
  advisor_url: https://advisor.dev.acme.io
  billing_url: https://billing.dev.acme.io
  hooks_url: https://hooks.dev.acme.io/a2a

overrides:
  aliases:
    advisor:
      auth: {key: {env: DEV_ADVISOR_KEY}}
    billing-helper:
      auth: {client_secret: {env: DEV_BILLING_SECRET}}
  inbound_clients:
    copilot:
      auth: {client_secret: {env: DEV_COPILOT_SECRET}}
