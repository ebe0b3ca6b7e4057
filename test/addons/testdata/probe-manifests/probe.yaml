apiVersion: v1
kind: ConfigMap
metadata:
  name: ${name}
  # Flux must move it into the team's own.
  namespace: search
data:
  text: ${text}
