apiVersion: platform.acme.io/v1alpha1
kind: ApplicationEnvironment
metadata:
  name: 1st.shop
  namespace: payments
  labels: {cost-centre: "0042"}
  annotations: {note: "{{ .Release }}: yes"}
spec:
  crossplane:
    compositionSelector: {matchLabels: {provider: gcp}}
  parameters:
    team: payments
    tier: critical
    dbSize: xlarge
    dbVersion: "17"
    dbStorageGiB: 1000
    cacheNodes: 2
    deletionProtection: false
    target: prod-eu
    dbExtensions: [citext]
    restoreFrom: {environment: old, time: "2026-01-31T09:30:00Z"}
    addons:
      bucket: {}
      for:
        after: [bucket]
        values:
          name: "${addons.bucket.outputs.name}"
          code: "$(id) and ${file(\"x\")} %{ if } {{ .Release }} \\n\n"
          camelCase: {"a.b/c": "no", for: "1.10", "null": ""}
          list: [1, 2.5, 10000000, true, {}, []]
