apiVersion: platform.acme.io/v1alpha1
kind: ApplicationEnvironment
metadata:
  name: by-flux
  namespace: payments
spec:
  parameters:
    team: payments
    services: [cache]
    addons:
      ${addon}: {values: {key: by-flux, failures: 0}}
