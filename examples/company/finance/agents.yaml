agents:
  invoices: {protect: true}
  expenses: {acl: {access: authenticated}}
