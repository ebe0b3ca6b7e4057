apiVersion: platform.acme.io/v1alpha1
kind: ApplicationEnvironment
metadata:
  name: shop
  namespace: payments
spec:
  parameters:
    team: payments
    tier: staging
    services: [database]
    addons:
      migrate:
        values: {image: "registry.example.com/shop:1"}
      uploads: {}
      web:
        values:
          image: "registry.example.com/shop:1"
          uploadsClaim: "${addons.uploads.outputs.claim}"
        after: [migrate]
      dashboards: {}
