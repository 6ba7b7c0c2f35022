# For a real instance, give its URL and `auth` here, and the gateway's URL below.
instance: sandbox
data: .a2a-iac/prod.db
vars: {gateway: "{{ sandbox_url }}/demo"}
change: {required: true}
