# What each pull request gets. The pipeline gives it a name and a ttl.
apiVersion: platform.acme.io/v1alpha1
kind: ApplicationEnvironment
metadata:
  name: shop-preview
  namespace: payments
spec:
  parameters:
    team: payments
    dbExtensions: [citext]
