# The composed resources once they are ready. The ids, addresses and passwords
# are made up, and status is cut down to what the function reads.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    crossplane.io/composition-resource-name: cache-disruption-budget
    platform.acme.io/environment: payments/shop
  labels:
    crossplane.io/composite: shop
    managed-by: appenv
    platform.acme.io/provider: onprem
    platform.acme.io/tier: dev
    team: payments
  name: shop-45vnrvdfohf-cache
  namespace: payments
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: shop-45vnrvdfohf-cache
      app.kubernetes.io/name: valkey
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    crossplane.io/composition-resource-name: cache-network-policy
    platform.acme.io/environment: payments/shop
  labels:
    crossplane.io/composite: shop
    managed-by: appenv
    platform.acme.io/provider: onprem
    platform.acme.io/tier: dev
    team: payments
  name: shop-45vnrvdfohf-cache
  namespace: payments
spec:
  ingress:
    - from:
        - podSelector: {}
      ports:
        - port: 6379
          protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/instance: shop-45vnrvdfohf-cache
      app.kubernetes.io/name: valkey
  policyTypes:
    - Ingress
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    crossplane.io/composition-resource-name: cache-nodes
    platform.acme.io/environment: payments/shop
  labels:
    crossplane.io/composite: shop
    managed-by: appenv
    platform.acme.io/provider: onprem
    platform.acme.io/tier: dev
    team: payments
  name: shop-45vnrvdfohf-cache-nodes
  namespace: payments
spec:
  clusterIP: None
  ports:
    - name: redis
      port: 6379
      protocol: TCP
      targetPort: 6379
  selector:
    app.kubernetes.io/instance: shop-45vnrvdfohf-cache
    app.kubernetes.io/name: valkey
---
apiVersion: v1
data:
  password: bWFkZS11cC1jYWNoZS10b2tlbg==
immutable: true
kind: Secret
metadata:
  annotations:
    crossplane.io/composition-resource-name: cache-password
    platform.acme.io/environment: payments/shop
  labels:
    crossplane.io/composite: shop
    platform.acme.io/provider: onprem
    platform.acme.io/tier: dev
    team: payments
  name: shop-cache-password
  namespace: payments
type: Opaque
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    crossplane.io/composition-resource-name: cache-service
    platform.acme.io/environment: payments/shop
  labels:
    crossplane.io/composite: shop
    managed-by: appenv
    platform.acme.io/provider: onprem
    platform.acme.io/tier: dev
    team: payments
  name: shop-45vnrvdfohf-cache
  namespace: payments
spec:
  ports:
    - name: redis
      port: 6379
      protocol: TCP
      targetPort: 6379
  selector:
    statefulset.kubernetes.io/pod-name: shop-45vnrvdfohf-cache-0
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata:
  annotations:
    crossplane.io/composition-resource-name: postgres-backup
    platform.acme.io/disposable: 'true'
    platform.acme.io/environment: payments/shop
  labels:
    crossplane.io/composite: shop
    managed-by: appenv
    platform.acme.io/provider: onprem
    platform.acme.io/tier: dev
    team: payments
  name: shop-45vnrvdfohf-db
  namespace: payments
spec:
  backupOwnerReference: none
  cluster:
    name: shop-45vnrvdfohf-db
  immediate: true
  method: volumeSnapshot
  schedule: 0 0 6 * * *
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  annotations:
    crossplane.io/composition-resource-name: postgres-cluster
    platform.acme.io/environment: payments/shop
    platform.acme.io/sent-version: "17"
  labels:
    crossplane.io/composite: shop
    managed-by: appenv
    platform.acme.io/provider: onprem
    platform.acme.io/tier: dev
    team: payments
  name: shop-45vnrvdfohf-db
  namespace: payments
  uid: 5f0c1d3e-7a42-4b9e-8c16-2d94e0b7a351
spec:
  backup:
    volumeSnapshot:
      snapshotOwnerReference: none
  bootstrap:
    initdb:
      database: app
      owner: app
  enablePDB: false
  imageName: ghcr.io/cloudnative-pg/postgresql:17-standard-trixie
  inheritedMetadata:
    labels:
      platform.acme.io/data-of: shop
      team: payments
  instances: 1
  postgresql:
    parameters:
      shared_buffers: 256MB
      wal_retrieve_retry_interval: 1s
  primaryUpdateMethod: switchover
  probes:
    readiness:
      periodSeconds: 2
    startup:
      periodSeconds: 2
  resources:
    limits:
      memory: 1Gi
    requests:
      cpu: 500m
      memory: 1Gi
  smartShutdownTimeout: 3
  storage:
    size: 20Gi
status:
  phase: Cluster in healthy state
  instances: 1
  readyInstances: 1
  currentPrimary: shop-45vnrvdfohf-db-1
  writeService: shop-45vnrvdfohf-db-rw
  pgDataImageInfo:
    image: ghcr.io/cloudnative-pg/postgresql:17-standard-trixie
    majorVersion: 17
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    crossplane.io/composition-resource-name: redis-cache
    platform.acme.io/environment: payments/shop
  labels:
    crossplane.io/composite: shop
    managed-by: appenv
    platform.acme.io/provider: onprem
    platform.acme.io/tier: dev
    team: payments
  name: shop-45vnrvdfohf-cache
  namespace: payments
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Delete
    whenScaled: Delete
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: shop-45vnrvdfohf-cache
      app.kubernetes.io/name: valkey
  serviceName: shop-45vnrvdfohf-cache-nodes
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: shop-45vnrvdfohf-cache
        app.kubernetes.io/name: valkey
    spec:
      automountServiceAccountToken: false
      containers:
        - command:
            - sh
            - -c
            - |
              set -eu
              role="replicaof $PRIMARY_HOST 6379"
              case "$POD_NAME" in *-0) role="" ;; esac
              older=${OLDER_PASSWORD:-$REDISCLI_AUTH}
              exec valkey-server - <<EOF
              bind $POD_IP 127.0.0.1
              port 6379
              dir .
              appendonly yes
              save ""
              maxmemory $MAX_MEMORY
              maxmemory-policy volatile-lru
              user default on ">$older" ">${NEWER_PASSWORD:-$older}" ~* &* +@all
              user probe on ">$POD_UID" +ping +info
              masterauth "$older"
              $role
              EOF
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: PRIMARY_HOST
              value: shop-45vnrvdfohf-cache.payments.svc
            - name: MAX_MEMORY
              value: 341mb
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef:
                  key: password
                  name: shop-cache-password
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
            - name: OLDER_PASSWORD
              valueFrom:
                secretKeyRef: {key: older, name: shop-45vnrvdfohf-cache-access, optional: true}
            - name: NEWER_PASSWORD
              valueFrom:
                secretKeyRef: {key: newer, name: shop-45vnrvdfohf-cache-access, optional: true}
          image: valkey/valkey:9.0
          name: valkey
          ports:
            - containerPort: 6379
              name: redis
              protocol: TCP
          readinessProbe:
            exec:
              command:
                - sh
                - -c
                - |-
                  export REDISCLI_AUTH="$POD_UID"
                  valkey-cli -h "$POD_IP" --user probe ping | grep -q PONG &&
                  valkey-cli -h "$POD_IP" --user probe info replication | grep -Eq '^(role:master|master_link_status:up)'
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - mountPath: /data
              name: data
          workingDir: /data
      securityContext:
        fsGroup: 999
        runAsGroup: 999
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app.kubernetes.io/instance: shop-45vnrvdfohf-cache
              app.kubernetes.io/name: valkey
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
  volumeClaimTemplates:
    - metadata:
        labels:
          platform.acme.io/data-of: shop
        name: data
      spec:
        accessModes:
          - ReadWriteOnce
        resources:
          requests:
            storage: 12Gi
status:
  replicas: 1
  readyReplicas: 1
  currentRevision: r1
  updateRevision: r1
