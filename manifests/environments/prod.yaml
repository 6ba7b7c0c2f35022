# With no `elevation`, ACL changes come out as an update set for an administrator to import.
instance: https://acme.service-now.com
auth: {type: oauth, client_id: a2a-iac, client_secret: {env: SN_PROD_CLIENT_SECRET}}

vars:
  advisor_url: https://advisor.acme.io
  billing_url: https://billing.acme.io
  hooks_url: https://hooks.acme.io/a2a

overrides:
  agents:
    policy-advisor: {protect: true}

policy:
  forbid: [acl-public]
