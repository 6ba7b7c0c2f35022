instance: sandbox
data: ../sandbox.db
vars: {message: Done}
