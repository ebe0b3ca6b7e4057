apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote .Values.name }}
spec:
  selector:
    matchLabels: {app: {{ quote .Values.name }}}
  template:
    metadata:
      labels: {app: {{ quote .Values.name }}}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shop
          image: {{ quote .Values.image }}
          args: [serve]
          envFrom:
            - secretRef: {name: {{ quote .Values.secretName }}}
          env:
            # Doubled, a dollar sign is not Kubernetes' to expand.
            - {name: GREETING, value: {{ .Values.greeting | replace "$" "$$" | quote }}}
          readinessProbe:
            httpGet: {port: 8080}
            periodSeconds: 2
            timeoutSeconds: 5
          lifecycle:
            # Time for the Service to stop sending requests here.
            preStop: {sleep: {seconds: 3}}
          volumeMounts:
            - {name: uploads, mountPath: /uploads}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: uploads
          persistentVolumeClaim: {claimName: {{ quote .Values.uploadsClaim }}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ quote .Values.name }}
spec:
  selector: {app: {{ quote .Values.name }}}
  ports:
    - {port: 80, targetPort: 8080}
