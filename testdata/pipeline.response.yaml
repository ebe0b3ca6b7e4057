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
  from: an-earlier-step
desired:
  composite:
    ready: READY_FALSE
    resource:
      status:
        bucket: assets
        connectionSecret: shop-connection
        database:
          finalSnapshot: eu-shop-45vnrvdfohf-db-final-a5e19be6
        history:
        - parameters:
            cacheNodes: 3
            cacheSize: small
            dbSize: large
            team: payments
            tier: prod
          revision: 1
          sha256: ba19ddad8a20610037fb996b6ff5d5316a4688ec940e0bc4d844fdebd08a6b2f
        message: Waiting for rds-database, redis-cache and 6 more.
        phase: Provisioning
        protected: true
        resources:
        - key: rds-database
          kind: Instance
          service: database
          state: Creating
        - key: redis-cache
          kind: ReplicationGroup
          service: cache
          state: Creating
        - key: db-subnets
          kind: SubnetGroup
          service: database
          state: Creating
        - key: db-security-group
          kind: SecurityGroup
          service: database
          state: Creating
        - key: db-ingress-8627c049
          kind: SecurityGroupIngressRule
          service: database
          state: Creating
        - key: cache-subnets
          kind: SubnetGroup
          service: cache
          state: Creating
        - key: cache-security-group
          kind: SecurityGroup
          service: cache
          state: Creating
        - key: cache-ingress-8627c049
          kind: SecurityGroupIngressRule
          service: cache
          state: Creating
        - key: connection-secret
          kind: Secret
          message: no credentials have been published yet
          state: Waiting
  resources:
    bucket:
      ready: READY_FALSE
      resource:
        apiVersion: s3.aws.m.upbound.io/v1beta1
        kind: Bucket
    cache-ingress-8627c049:
      ready: READY_TRUE
      resource:
        apiVersion: ec2.aws.m.upbound.io/v1beta1
        kind: SecurityGroupIngressRule
        metadata:
          annotations:
            platform.acme.io/disposable: "true"
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: replaceable
          labels:
            platform.acme.io/provider: aws
            platform.acme.io/tier: prod
            team: payments
          name: shop-cache-8627c049
        spec:
          forProvider:
            fromPort: 6379
            ipProtocol: tcp
            referencedSecurityGroupId: sg-0apps
            region: eu-central-1
            securityGroupIdRef:
              name: shop-cache
            tags:
              cost-centre: "4711"
              team: payments
            toPort: 6379
          providerConfigRef:
            kind: ClusterProviderConfig
            name: default
    cache-security-group:
      ready: READY_TRUE
      resource:
        apiVersion: ec2.aws.m.upbound.io/v1beta1
        kind: SecurityGroup
        metadata:
          annotations:
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: permanent
          labels:
            platform.acme.io/protected: "true"
            platform.acme.io/provider: aws
            platform.acme.io/tier: prod
            team: payments
          name: shop-cache
        spec:
          forProvider:
            description: Access to eu-shop-45vnrvdfohf-cache
            name: eu-shop-45vnrvdfohf-cache
            region: eu-central-1
            tags:
              cost-centre: "4711"
              team: payments
            vpcId: vpc-0abc
          providerConfigRef:
            kind: ClusterProviderConfig
            name: default
    cache-subnets:
      ready: READY_TRUE
      resource:
        apiVersion: elasticache.aws.m.upbound.io/v1beta1
        kind: SubnetGroup
        metadata:
          annotations:
            crossplane.io/external-name: eu-shop-45vnrvdfohf-cache
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: permanent
          labels:
            platform.acme.io/protected: "true"
            platform.acme.io/provider: aws
            platform.acme.io/tier: prod
            team: payments
          name: shop-cache
        spec:
          forProvider:
            description: Subnets of eu-shop-45vnrvdfohf-cache
            region: eu-central-1
            subnetIds:
            - subnet-0a
            - subnet-0b
            tags:
              cost-centre: "4711"
              team: payments
          providerConfigRef:
            kind: ClusterProviderConfig
            name: default
    db-ingress-8627c049:
      ready: READY_TRUE
      resource:
        apiVersion: ec2.aws.m.upbound.io/v1beta1
        kind: SecurityGroupIngressRule
        metadata:
          annotations:
            platform.acme.io/disposable: "true"
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: replaceable
          labels:
            platform.acme.io/provider: aws
            platform.acme.io/tier: prod
            team: payments
          name: shop-db-8627c049
        spec:
          forProvider:
            fromPort: 5432
            ipProtocol: tcp
            referencedSecurityGroupId: sg-0apps
            region: eu-central-1
            securityGroupIdRef:
              name: shop-db
            tags:
              cost-centre: "4711"
              team: payments
            toPort: 5432
          providerConfigRef:
            kind: ClusterProviderConfig
            name: default
    db-security-group:
      ready: READY_TRUE
      resource:
        apiVersion: ec2.aws.m.upbound.io/v1beta1
        kind: SecurityGroup
        metadata:
          annotations:
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: permanent
          labels:
            platform.acme.io/protected: "true"
            platform.acme.io/provider: aws
            platform.acme.io/tier: prod
            team: payments
          name: shop-db
        spec:
          forProvider:
            description: Access to eu-shop-45vnrvdfohf-db
            name: eu-shop-45vnrvdfohf-db
            region: eu-central-1
            tags:
              cost-centre: "4711"
              team: payments
            vpcId: vpc-0abc
          providerConfigRef:
            kind: ClusterProviderConfig
            name: default
    db-subnets:
      ready: READY_TRUE
      resource:
        apiVersion: rds.aws.m.upbound.io/v1beta1
        kind: SubnetGroup
        metadata:
          annotations:
            crossplane.io/external-name: eu-shop-45vnrvdfohf-db
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: permanent
          labels:
            platform.acme.io/protected: "true"
            platform.acme.io/provider: aws
            platform.acme.io/tier: prod
            team: payments
          name: shop-db
        spec:
          forProvider:
            description: Subnets of eu-shop-45vnrvdfohf-db
            region: eu-central-1
            subnetIds:
            - subnet-0a
            - subnet-0b
            tags:
              cost-centre: "4711"
              team: payments
          providerConfigRef:
            kind: ClusterProviderConfig
            name: default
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
            platform.acme.io/cloud-name: eu-shop-45vnrvdfohf-db
            platform.acme.io/protected: "true"
            platform.acme.io/provider: aws
            platform.acme.io/tier: prod
            team: payments
          name: shop-db
        spec:
          forProvider:
            allocatedStorage: 100
            allowMajorVersionUpgrade: false
            applyImmediately: false
            autoGeneratePassword: true
            autoMinorVersionUpgrade: true
            backupRetentionPeriod: 14
            backupWindow: 05:00-06:00
            copyTagsToSnapshot: true
            dbName: app
            dbSubnetGroupNameRef:
              name: shop-db
            deleteAutomatedBackups: false
            deletionProtection: true
            engine: postgres
            engineVersion: "17"
            finalSnapshotIdentifier: eu-shop-45vnrvdfohf-db-final-a5e19be6
            identifier: eu-shop-45vnrvdfohf-db
            instanceClass: db.m5.large
            maintenanceWindow: sat:07:00-sat:08:00
            maxAllocatedStorage: 4096
            multiAz: true
            passwordSecretRef:
              key: password
              name: shop-db-password-a5e19be6
            publiclyAccessible: false
            region: eu-central-1
            skipFinalSnapshot: false
            storageEncrypted: true
            storageType: gp3
            tags:
              cost-centre: "4711"
              team: payments
            username: app
            vpcSecurityGroupIdRefs:
            - name: shop-db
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
            crossplane.io/external-name: eu-shop-45vnrvdfohf-cache
            platform.acme.io/environment: payments/shop
            platform.acme.io/lifecycle: data
          labels:
            platform.acme.io/cloud-name: eu-shop-45vnrvdfohf-cache
            platform.acme.io/protected: "true"
            platform.acme.io/provider: aws
            platform.acme.io/tier: prod
            team: payments
          name: shop-cache
        spec:
          forProvider:
            applyImmediately: false
            atRestEncryptionEnabled: "true"
            authTokenSecretRef:
              key: token
              name: shop-cache-token-a5e19be6
            autoGenerateAuthToken: true
            automaticFailoverEnabled: true
            description: Cache eu-shop-45vnrvdfohf-cache
            engine: valkey
            engineVersion: "8.0"
            maintenanceWindow: sat:07:00-sat:08:00
            multiAzEnabled: true
            nodeType: cache.t3.small
            numCacheClusters: 3
            port: 6379
            region: eu-central-1
            securityGroupIdRefs:
            - name: shop-cache
            subnetGroupNameRef:
              name: shop-cache
            tags:
              cost-centre: "4711"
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
  tag: pipeline
  ttl: 600s
requirements:
  resources:
    namesake-cache-ingress-8627c049:
      apiVersion: ec2.aws.m.upbound.io/v1beta1
      kind: SecurityGroupIngressRule
      matchName: shop-cache-8627c049
      namespace: payments
    namesake-cache-security-group:
      apiVersion: ec2.aws.m.upbound.io/v1beta1
      kind: SecurityGroup
      matchName: shop-cache
      namespace: payments
    namesake-cache-subnets:
      apiVersion: elasticache.aws.m.upbound.io/v1beta1
      kind: SubnetGroup
      matchName: shop-cache
      namespace: payments
    namesake-connection-secret:
      apiVersion: v1
      kind: Secret
      matchName: shop-connection
      namespace: payments
    namesake-db-ingress-8627c049:
      apiVersion: ec2.aws.m.upbound.io/v1beta1
      kind: SecurityGroupIngressRule
      matchName: shop-db-8627c049
      namespace: payments
    namesake-db-security-group:
      apiVersion: ec2.aws.m.upbound.io/v1beta1
      kind: SecurityGroup
      matchName: shop-db
      namespace: payments
    namesake-db-subnets:
      apiVersion: rds.aws.m.upbound.io/v1beta1
      kind: SubnetGroup
      matchName: shop-db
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
- message: Waiting for rds-database, redis-cache and 6 more.
  reason: Provisioning
  severity: SEVERITY_NORMAL
  target: TARGET_COMPOSITE_AND_CLAIM
