conditions:
- reason: Accepted
  status: STATUS_CONDITION_TRUE
  target: TARGET_COMPOSITE_AND_CLAIM
  type: Valid
- message: Waiting for the database.
  reason: Creating
  status: STATUS_CONDITION_FALSE
  target: TARGET_COMPOSITE_AND_CLAIM
  type: DatabaseReady
- message: Waiting for the cache.
  reason: Creating
  status: STATUS_CONDITION_FALSE
  target: TARGET_COMPOSITE_AND_CLAIM
  type: CacheReady
context:
  appenv.fn.acme.io/environment:
    cache:
      ready: false
    connectionSecret: shop-connection
    database:
      ready: false
    phase: Provisioning
    provider: aws
    ready: false
desired:
  composite:
    ready: READY_FALSE
    resource:
      status:
        connectionSecret: shop-connection
        database:
          finalSnapshot: shop-45vnrvdfohf-db-final-a5e19be6
        history:
        - parameters:
            cacheNodes: 1
            cacheSize: small
            dbSize: small
            team: payments
            tier: dev
          revision: 1
          sha256: ee79794dac98df639354857f3d8b3080a877a5297e9de6536cc70a31dbf4e7c3
        message: Waiting for rds-database and redis-cache.
        phase: Provisioning
        protected: false
        resources:
        - key: rds-database
          kind: Instance
          service: database
          state: Creating
        - key: redis-cache
          kind: ReplicationGroup
          service: cache
          state: Creating
        - key: connection-secret
          kind: Secret
          message: no credentials have been published yet
          state: Waiting
  resources:
    rds-database:
      ready: READY_FALSE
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
        spec:
          forProvider:
            allocatedStorage: 20
            allowMajorVersionUpgrade: false
            applyImmediately: true
            autoGeneratePassword: true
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
      ready: READY_FALSE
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
        spec:
          forProvider:
            applyImmediately: true
            atRestEncryptionEnabled: "true"
            authTokenSecretRef:
              key: token
              name: shop-cache-token-a5e19be6
            autoGenerateAuthToken: true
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
  tag: new
  ttl: 600s
requirements:
  resources:
    namesake-connection-secret:
      apiVersion: v1
      kind: Secret
      matchName: shop-connection
      namespace: payments
    namesake-rds-database:
      apiVersion: rds.aws.m.upbound.io/v1beta1
      kind: Instance
      matchName: shop-db
      namespace: payments
    namesake-redis-cache:
      apiVersion: elasticache.aws.m.upbound.io/v1beta1
      kind: ReplicationGroup
      matchName: shop-cache
      namespace: payments
results:
- message: Waiting for rds-database and redis-cache.
  reason: Provisioning
  severity: SEVERITY_NORMAL
  target: TARGET_COMPOSITE_AND_CLAIM
