agents:
  payroll: {}
  leave: {acl: {access: authenticated}}
  benefits: {environments: [dev]}
