apiVersion: v1
kind: Secret
metadata:
  name: ${secret}
stringData:
  REDIS_URL: taken
