conditions:
- reason: Accepted
  status: STATUS_CONDITION_TRUE
  target: TARGET_COMPOSITE_AND_CLAIM
  type: Valid
- reason: Available
  status: STATUS_CONDITION_TRUE
  target: TARGET_COMPOSITE_AND_CLAIM
  type: DatabaseReady
- reason: Available
  status: STATUS_CONDITION_TRUE
  target: TARGET_COMPOSITE_AND_CLAIM
  type: CacheReady
context:
  appenv.fn.acme.io/environment:
    cache:
      host: cache.example.com
      port: 6379
      ready: true
    connectionSecret: shop-connection
    database:
      host: db.example.com
      port: 5432
      ready: true
    phase: Ready
    provider: aws
    ready: true
desired:
  composite:
    resource:
      status:
        cache:
          class: cache.t3.small
          host: cache.example.com
          nodes: 1
          port: 6379
        cacheEndpoint: cache.example.com
        connectionSecret: shop-connection
        database:
          class: db.t3.micro
          finalSnapshot: shop-45vnrvdfohf-db-final-a5e19be6
          host: db.example.com
          id: db-ABC
          port: 5432
          storageGiB: 20
          version: "17.6"
        dbEndpoint: db.example.com:5432
        history:
        - parameters:
            cacheNodes: 1
            cacheSize: small
            dbSize: small
            team: payments
            tier: dev
          revision: 1
          sha256: ee79794dac98df639354857f3d8b3080a877a5297e9de6536cc70a31dbf4e7c3
        message: The database and cache are ready.
        phase: Ready
        protected: false
        resources:
        - key: rds-database
          kind: Instance
          service: database
          state: Ready
        - key: redis-cache
          kind: ReplicationGroup
          service: cache
          state: Ready
        - key: connection-secret
          kind: Secret
          state: Ready
  resources:
    connection-secret:
      ready: READY_TRUE
      resource:
        apiVersion: v1
        data:
          DATABASE_URL: cG9zdGdyZXNxbDovL2FwcDpkYi1zZWNyZXRAZGIuZXhhbXBsZS5jb206NTQzMi9hcHA/c3NsbW9kZT1yZXF1aXJl
          JDBC_DATABASE_URL: amRiYzpwb3N0Z3Jlc3FsOi8vZGIuZXhhbXBsZS5jb206NTQzMi9hcHA/dXNlcj1hcHAmcGFzc3dvcmQ9ZGItc2VjcmV0JnNzbG1vZGU9cmVxdWlyZQ==
          NODE_DATABASE_URL: cG9zdGdyZXNxbDovL2FwcDpkYi1zZWNyZXRAZGIuZXhhbXBsZS5jb206NTQzMi9hcHA/c3NsbW9kZT1yZXF1aXJlJnVzZWxpYnBxY29tcGF0PXRydWU=
          PGDATABASE: YXBw
          PGHOST: ZGIuZXhhbXBsZS5jb20=
          PGPASSWORD: ZGItc2VjcmV0
          PGPORT: NTQzMg==
          PGSSLMODE: cmVxdWlyZQ==
          PGUSER: YXBw
          REDIS_HOST: Y2FjaGUuZXhhbXBsZS5jb20=
          REDIS_PASSWORD: Y2FjaGUtc2VjcmV0
          REDIS_PORT: NjM3OQ==
          REDIS_URL: cmVkaXNzOi8vZGVmYXVsdDpjYWNoZS1zZWNyZXRAY2FjaGUuZXhhbXBsZS5jb206NjM3OQ==
        kind: Secret
        metadata:
          annotations:
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: credential
          labels:
            platform.acme.io/provider: aws
            platform.acme.io/tier: dev
            team: payments
          name: shop-connection
        type: Opaque
    rds-database:
      ready: READY_TRUE
      resource:
        apiVersion: rds.aws.m.upbound.io/v1beta1
        kind: Instance
        metadata:
          annotations:
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: data
          labels:
            platform.acme.io/cloud-name: shop-45vnrvdfohf-db
            platform.acme.io/provider: aws
            platform.acme.io/tier: dev
            team: payments
          name: shop-db
          namespace: payments
        spec:
          forProvider:
            allocatedStorage: 20
            allowMajorVersionUpgrade: false
            applyImmediately: true
            autoGeneratePassword: false
            autoMinorVersionUpgrade: true
            backupRetentionPeriod: 1
            backupWindow: 06:00-07:00
            copyTagsToSnapshot: true
            dbName: app
            deleteAutomatedBackups: false
            deletionProtection: false
            engine: postgres
            engineVersion: "17"
            finalSnapshotIdentifier: shop-45vnrvdfohf-db-final-a5e19be6
            identifier: shop-45vnrvdfohf-db
            instanceClass: db.t3.micro
            maintenanceWindow: thu:08:00-thu:09:00
            maxAllocatedStorage: 4096
            multiAz: false
            passwordSecretRef:
              key: password
              name: shop-db-password-a5e19be6
            publiclyAccessible: false
            region: us-west-2
            skipFinalSnapshot: false
            storageEncrypted: true
            storageType: gp3
            tags:
              team: payments
            username: app
          providerConfigRef:
            kind: ClusterProviderConfig
            name: default
          writeConnectionSecretToRef:
            name: shop-db-details-a5e19be6
    redis-cache:
      ready: READY_TRUE
      resource:
        apiVersion: elasticache.aws.m.upbound.io/v1beta1
        kind: ReplicationGroup
        metadata:
          annotations:
            crossplane.io/external-name: shop-45vnrvdfohf-cache
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: data
          labels:
            platform.acme.io/cloud-name: shop-45vnrvdfohf-cache
            platform.acme.io/provider: aws
            platform.acme.io/tier: dev
            team: payments
          name: shop-cache
          namespace: payments
        spec:
          forProvider:
            applyImmediately: true
            atRestEncryptionEnabled: "true"
            authTokenSecretRef:
              key: token
              name: shop-cache-token-a5e19be6
            autoGenerateAuthToken: false
            automaticFailoverEnabled: false
            description: Cache shop-45vnrvdfohf-cache
            engine: redis
            engineVersion: "7.1"
            maintenanceWindow: thu:08:00-thu:09:00
            multiAzEnabled: false
            nodeType: cache.t3.small
            numCacheClusters: 1
            port: 6379
            region: us-west-2
            tags:
              team: payments
            transitEncryptionEnabled: true
          managementPolicies:
          - Observe
          - Create
          - Update
          - Delete
          providerConfigRef:
            kind: ClusterProviderConfig
            name: default
          writeConnectionSecretToRef:
            name: shop-cache-details-a5e19be6
meta:
  tag: ready
  ttl: 600s
requirements:
  resources:
    details-rds-database:
      apiVersion: v1
      kind: Secret
      matchName: shop-db-details-a5e19be6
      namespace: payments
    details-redis-cache:
      apiVersion: v1
      kind: Secret
      matchName: shop-cache-details-a5e19be6
      namespace: payments
    namesake-connection-secret:
      apiVersion: v1
      kind: Secret
      matchName: shop-connection
      namespace: payments
results:
- message: The database and cache are ready.
  reason: Ready
  severity: SEVERITY_NORMAL
  target: TARGET_COMPOSITE_AND_CLAIM
