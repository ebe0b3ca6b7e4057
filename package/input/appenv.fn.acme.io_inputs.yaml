# Code generated from the Go types by `make generate`. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.appenv.fn.acme.io
spec:
  group: appenv.fn.acme.io
  names:
    categories:
    - crossplane
    kind: Input
    listKind: InputList
    plural: inputs
    singular: input
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          Input holds the platform team's settings. Every field is optional, and a
          partial block overrides the defaults key by key. A change never moves an
          existing environment's account, region, network, Secrets, names or version.
        properties:
          addons:
            additionalProperties:
              description: |-
                An Addon is one entry of the catalogue. It has exactly one of job, helm, kustomize
                and terraform.
              properties:
                approval:
                  description: The tiers on which each run waits for approval. Use
                    the names of tiers.
                  items:
                    type: string
                  type: array
                description:
                  description: One line for the people who choose it.
                  maxLength: 200
                  type: string
                helm:
                  description: A chart, which provider-helm installs.
                  properties:
                    chart:
                      description: Where the chart is.
                      properties:
                        name:
                          description: The chart's name in the repository.
                          type: string
                        plainHttp:
                          description: Reach an OCI registry without TLS.
                          type: boolean
                        pullSecret:
                          description: A Secret in each team's namespace, with the
                            repository's username and password.
                          type: string
                        repository:
                          description: Use a URL that starts with oci://, https://
                            or http://.
                          pattern: ^(oci|https?)://\S+$
                          type: string
                        version:
                          description: An exact version, or a reference to one.
                          type: string
                      required:
                      - name
                      - repository
                      - version
                      type: object
                    values:
                      description: Values that are laid over the environment's.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - chart
                  type: object
                holdsData:
                  description: Removing it waits for approval.
                  type: boolean
                job:
                  description: Runs once for each set of values, with the connection
                    Secret as its environment.
                  properties:
                    args:
                      description: Replaces the image's arguments.
                      items:
                        type: string
                      type: array
                    command:
                      description: Replaces the image's entry point.
                      items:
                        type: string
                      type: array
                    env:
                      additionalProperties:
                        type: string
                      description: More variables. One that refers to a value which
                        is not given is left out.
                      type: object
                    image:
                      description: The container's image.
                      type: string
                    memoryMiB:
                      description: The memory that it requests, and is limited to.
                        The default is 512.
                      maximum: 262144
                      minimum: 16
                      type: integer
                    milliCpu:
                      description: The processor time that it requests. The default
                        is 100.
                      maximum: 64000
                      minimum: 1
                      type: integer
                    runAsUser:
                      description: The default is 65534.
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                  required:
                  - image
                  type: object
                keepSnapshots:
                  description: How many of those snapshots are kept. The default is
                    3.
                  maximum: 20
                  minimum: 2
                  type: integer
                kustomize:
                  description: Manifests, which Flux applies.
                  properties:
                    path:
                      description: The folder. The default is the source's root.
                      type: string
                    source:
                      description: The Flux source that holds the folder.
                      properties:
                        kind:
                          description: GitRepository, OCIRepository or Bucket.
                          enum:
                          - GitRepository
                          - OCIRepository
                          - Bucket
                          type: string
                        name:
                          description: The source's name.
                          type: string
                        namespace:
                          description: The default is flux-system.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    values:
                      description: Values that are laid over the environment's.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - source
                  type: object
                onFailure:
                  description: |-
                    With stop, the default, what depends on a failed add-on keeps its last values. With
                    continue it goes ahead. rollback is stop, and returns to the last values that worked.
                  enum:
                  - stop
                  - continue
                  - rollback
                  type: string
                retries:
                  description: How often a run is tried again before it counts as
                    failed.
                  maximum: 10
                  minimum: 0
                  type: integer
                schema:
                  description: A JSON Schema for an environment's values. Without
                    one, any are taken.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                snapshotBefore:
                  description: Take a snapshot of the database before each run.
                  type: boolean
                terraform:
                  description: A module, which provider-opentofu applies.
                  properties:
                    module:
                      description: The module's address, such as git::https://git.example.com/modules//bucket?ref=v3.
                      type: string
                    values:
                      description: Values that are laid over the environment's.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - module
                  type: object
                tiers:
                  description: The tiers that get it. It is skipped on the others.
                    Unset, all do. Use the names of tiers.
                  items:
                    type: string
                  type: array
                timeout:
                  description: |-
                    How long a try may take; for a job, all its tries together. The default is 10m,
                    and for terraform its provider's. Use seconds, minutes or hours, such as 90s or 10m.
                  pattern: ^[1-9][0-9]{0,4}[smh]$
                  type: string
              type: object
            description: The add-ons that environments can choose, by name.
            type: object
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          aws:
            description: Settings for provider aws.
            properties:
              caCert:
                description: |-
                  The authorities that sign RDS's certificates, published as DATABASE_CA_CERT.
                  Use PEM certificates and nothing else, in at most 64 KiB: the region's
                  bundle, since the global one is too large for an environment variable.
                maxLength: 65536
                pattern: ^\s*(-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END
                  CERTIFICATE-----\s*)+$
                type: string
              cacheEngine:
                description: The engine of new caches.
                properties:
                  name:
                    description: The default is redis.
                    enum:
                    - redis
                    - valkey
                    type: string
                  version:
                    description: |-
                      The default is 7.1 for redis and 8.0 for valkey. Use major.minor, such as
                      "7.1".
                    pattern: ^[1-9][0-9]?\.[0-9]{1,2}$
                    type: string
                type: object
              cacheSizes:
                description: |-
                  What each cacheSize means; other names add sizes. A change resizes existing
                  caches.
                properties:
                  large:
                    description: By default cache.m5.large.
                    properties:
                      nodeType:
                        description: Use an ElastiCache node type, such as cache.t3.small.
                        pattern: ^cache(\.[a-z0-9-]+){2}$
                        type: string
                    type: object
                  medium:
                    description: By default cache.t3.medium.
                    properties:
                      nodeType:
                        description: Use an ElastiCache node type, such as cache.t3.small.
                        pattern: ^cache(\.[a-z0-9-]+){2}$
                        type: string
                    type: object
                  small:
                    description: By default cache.t3.small.
                    properties:
                      nodeType:
                        description: Use an ElastiCache node type, such as cache.t3.small.
                        pattern: ^cache(\.[a-z0-9-]+){2}$
                        type: string
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              dbSizes:
                description: |-
                  What each dbSize means; other names add sizes. A change resizes existing
                  databases.
                properties:
                  large:
                    description: By default db.m5.large with 100 GiB.
                    properties:
                      instanceClass:
                        description: Use an RDS instance class, such as db.t3.micro.
                        pattern: ^db(\.[a-z0-9-]+){2,}$
                        type: string
                      storageGiB:
                        description: The least storage, in GiB.
                        maximum: 65536
                        minimum: 20
                        type: integer
                    type: object
                  medium:
                    description: By default db.t3.medium with 50 GiB.
                    properties:
                      instanceClass:
                        description: Use an RDS instance class, such as db.t3.micro.
                        pattern: ^db(\.[a-z0-9-]+){2,}$
                        type: string
                      storageGiB:
                        description: The least storage, in GiB.
                        maximum: 65536
                        minimum: 20
                        type: integer
                    type: object
                  small:
                    description: By default db.t3.micro with 20 GiB.
                    properties:
                      instanceClass:
                        description: Use an RDS instance class, such as db.t3.micro.
                        pattern: ^db(\.[a-z0-9-]+){2,}$
                        type: string
                      storageGiB:
                        description: The least storage, in GiB.
                        maximum: 65536
                        minimum: 20
                        type: integer
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              encryptionKey:
                description: |-
                  The customer's key, for the databases, caches and snapshots of new
                  environments. Use the ARN of a KMS key, not an alias, in the same region.
                pattern: ^arn:aws[a-z-]*:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+$
                type: string
              maxStorageGiB:
                description: |-
                  How far a database's storage may grow by itself, in GiB. The default is
                  4096.
                maximum: 65536
                minimum: 22
                type: integer
              network:
                description: |-
                  Where new environments are placed, and who may connect. Without it AWS
                  uses its default VPC, which is only for trying things out.
                properties:
                  allowedCidrs:
                    description: Address ranges that may connect, such as 10.0.0.0/16.
                    items:
                      type: string
                    type: array
                  allowedSecurityGroupIds:
                    description: |-
                      Security groups whose members may connect. Use security group ids, such
                      as sg-0abc1234.
                    items:
                      pattern: ^sg-[0-9a-z]+$
                      type: string
                    type: array
                  subnetIds:
                    description: |-
                      Private subnets in at least two zones. Use subnet ids, such as
                      subnet-0abc1234.
                    items:
                      pattern: ^subnet-[0-9a-z]+$
                      type: string
                    minItems: 2
                    type: array
                  vpcId:
                    description: Use the id of a VPC, such as vpc-0abc1234.
                    pattern: ^vpc-[0-9a-z]+$
                    type: string
                required:
                - subnetIds
                - vpcId
                type: object
              region:
                description: |-
                  The region of new environments. The default is us-west-2. Use a region
                  code, such as eu-central-1.
                pattern: ^[a-z]{2,4}(-[a-z]+)+-[0-9]{1,2}$
                type: string
            type: object
          azure:
            description: Settings for provider azure.
            properties:
              caCert:
                description: |-
                  The authorities that sign the servers' certificates, published as
                  DATABASE_CA_CERT. Use PEM certificates and nothing else, in at most 64 KiB.
                maxLength: 65536
                pattern: ^\s*(-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END
                  CERTIFICATE-----\s*)+$
                type: string
              cacheSizes:
                description: |-
                  What each cacheSize means; other names add sizes. A change resizes existing
                  caches, which cannot shrink.
                properties:
                  large:
                    description: By default Balanced_B5.
                    properties:
                      sku:
                        description: Use a SKU name, such as Balanced_B1.
                        pattern: ^[A-Za-z]+_[A-Z][0-9]+$
                        type: string
                    type: object
                  medium:
                    description: By default Balanced_B3.
                    properties:
                      sku:
                        description: Use a SKU name, such as Balanced_B1.
                        pattern: ^[A-Za-z]+_[A-Z][0-9]+$
                        type: string
                    type: object
                  small:
                    description: By default Balanced_B1.
                    properties:
                      sku:
                        description: Use a SKU name, such as Balanced_B1.
                        pattern: ^[A-Za-z]+_[A-Z][0-9]+$
                        type: string
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              dbSizes:
                description: |-
                  What each dbSize means; other names add sizes. A change resizes existing
                  databases.
                properties:
                  large:
                    description: By default GP_Standard_D2s_v3 with 128 GiB.
                    properties:
                      sku:
                        description: |-
                          Burstable ones, which start with B_, have no high availability. Use a SKU
                          name, such as GP_Standard_D2s_v3.
                        pattern: ^(B|GP|MO)_Standard_\w+$
                        type: string
                      storageGiB:
                        description: The least storage, in GiB. It is rounded up to
                          one of Azure's disk sizes.
                        maximum: 32767
                        minimum: 32
                        type: integer
                    type: object
                  medium:
                    description: By default B_Standard_B2s with 64 GiB.
                    properties:
                      sku:
                        description: |-
                          Burstable ones, which start with B_, have no high availability. Use a SKU
                          name, such as GP_Standard_D2s_v3.
                        pattern: ^(B|GP|MO)_Standard_\w+$
                        type: string
                      storageGiB:
                        description: The least storage, in GiB. It is rounded up to
                          one of Azure's disk sizes.
                        maximum: 32767
                        minimum: 32
                        type: integer
                    type: object
                  small:
                    description: By default B_Standard_B1ms with 32 GiB.
                    properties:
                      sku:
                        description: |-
                          Burstable ones, which start with B_, have no high availability. Use a SKU
                          name, such as GP_Standard_D2s_v3.
                        pattern: ^(B|GP|MO)_Standard_\w+$
                        type: string
                      storageGiB:
                        description: The least storage, in GiB. It is rounded up to
                          one of Azure's disk sizes.
                        maximum: 32767
                        minimum: 32
                        type: integer
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              encryptionKey:
                description: The customer's key, for the databases, caches and backups
                  of new environments.
                properties:
                  identityId:
                    description: Use a resource id that ends in /userAssignedIdentities/NAME.
                    pattern: ^/subscriptions/[\w./()-]+/userAssignedIdentities/[\w-]+$
                    type: string
                  keyId:
                    description: Use the URL of a key, such as https://acme.vault.azure.net/keys/appenv/VERSION.
                    pattern: ^https://[a-z0-9.-]+/keys/[A-Za-z0-9-]+(/[0-9a-f]{32})?$
                    type: string
                required:
                - identityId
                - keyId
                type: object
              highAvailabilityMode:
                description: |-
                  Where a database's standby goes: ZoneRedundant, the default, or SameZone for
                  a region that takes no new zone-redundant servers. A standby that exists
                  stays where it is.
                enum:
                - ZoneRedundant
                - SameZone
                type: string
              location:
                description: |-
                  The region of new environments, which must have availability zones. The
                  default is centralus. It must be the network's. Use a region name, such as
                  swedencentral.
                pattern: ^[a-z]+[0-9]?$
                type: string
              network:
                description: Required. Where new environments are reached; nothing
                  is public.
                properties:
                  cacheDnsZoneId:
                    description: |-
                      The caches' private DNS zone, linked to the network. Use a resource id
                      that ends in /privateDnsZones/privatelink.redis.azure.net.
                    pattern: ^/subscriptions/[\w./()-]+/privateDnsZones/[\w.-]+$
                    type: string
                  cacheSubnetId:
                    description: |-
                      Another subnet, for the caches' private endpoints. Use a resource id that
                      ends in /virtualNetworks/NAME/subnets/NAME.
                    pattern: ^/subscriptions/[\w./()-]+/virtualNetworks/[\w.-]+/subnets/[\w.-]+$
                    type: string
                  dbDnsZoneId:
                    description: |-
                      The databases' private DNS zone, linked to the network. Use a resource id
                      that ends in .postgres.database.azure.com.
                    pattern: ^/subscriptions/[\w./()-]+/privateDnsZones/[\w.-]+\.postgres\.database\.azure\.com$
                    type: string
                  dbSubnetId:
                    description: |-
                      A subnet delegated to Microsoft.DBforPostgreSQL/flexibleServers. Use a
                      resource id that ends in /virtualNetworks/NAME/subnets/NAME.
                    pattern: ^/subscriptions/[\w./()-]+/virtualNetworks/[\w.-]+/subnets/[\w.-]+$
                    type: string
                required:
                - cacheDnsZoneId
                - cacheSubnetId
                - dbDnsZoneId
                - dbSubnetId
                type: object
            type: object
          cacheClientImage:
            description: |-
              The image of the Jobs that try a cloud cache's password, with sh, grep and
              valkey-cli. The default is valkey/valkey:9.0. Use an image with a tag.
            pattern: ^[a-z0-9][\w./:-]*:[\w][\w.-]*(@sha256:[0-9a-f]{64})?$
            type: string
          dbExtensions:
            description: |-
              The extensions that an environment's dbExtensions may name. The default is
              citext, hstore, pg_trgm, pgcrypto and uuid-ossp. Use names such as pg_trgm.
            items:
              maxLength: 63
              pattern: ^[a-z][a-z0-9_-]*$
              type: string
            type: array
          dbParameters:
            additionalProperties:
              description: A DBParameter is the value of one. Use text, a number or
                a boolean.
              x-kubernetes-preserve-unknown-fields: true
            description: PostgreSQL parameters for every database. A tier's own come
              first.
            type: object
          dbVersions:
            description: |-
              The PostgreSQL versions on offer; the first is for new environments. The
              default is 17, 16 and 15. Use major versions alone, such as "17".
            items:
              pattern: ^[1-9][0-9]$
              type: string
            minItems: 1
            type: array
          gcp:
            description: Settings for provider gcp.
            properties:
              caCert:
                description: |-
                  Published as DATABASE_CA_CERT if the provider publishes no authority. Use PEM
                  certificates and nothing else, in at most 64 KiB.
                maxLength: 65536
                pattern: ^\s*(-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END
                  CERTIFICATE-----\s*)+$
                type: string
              cacheSizes:
                description: |-
                  What each cacheSize means; other names add sizes. A change resizes existing
                  caches.
                properties:
                  large:
                    description: By default 10 GiB.
                    properties:
                      memoryGiB:
                        description: The least memory, in GiB. Three or more nodes
                          get at least 5.
                        maximum: 300
                        minimum: 1
                        type: integer
                    type: object
                  medium:
                    description: By default 5 GiB.
                    properties:
                      memoryGiB:
                        description: The least memory, in GiB. Three or more nodes
                          get at least 5.
                        maximum: 300
                        minimum: 1
                        type: integer
                    type: object
                  small:
                    description: By default 1 GiB.
                    properties:
                      memoryGiB:
                        description: The least memory, in GiB. Three or more nodes
                          get at least 5.
                        maximum: 300
                        minimum: 1
                        type: integer
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              cacheVersion:
                description: |-
                  The Redis version of new caches. The default is REDIS_7_2. Use a
                  Memorystore version, such as REDIS_7_2.
                pattern: ^REDIS_[0-9]+_[0-9X]+$
                type: string
              dbSizes:
                description: |-
                  What each dbSize means; other names add sizes. A change resizes existing
                  databases.
                properties:
                  large:
                    description: By default db-custom-2-8192 with 100 GiB.
                    properties:
                      storageGiB:
                        description: The least storage, in GiB.
                        maximum: 65536
                        minimum: 10
                        type: integer
                      tier:
                        description: |-
                          Use a machine type of the Enterprise edition, such as db-g1-small or
                          db-custom-2-4096.
                        pattern: ^db-(f1-micro|g1-small|custom-[0-9]+-[0-9]+)$
                        type: string
                    type: object
                  medium:
                    description: By default db-custom-2-4096 with 50 GiB.
                    properties:
                      storageGiB:
                        description: The least storage, in GiB.
                        maximum: 65536
                        minimum: 10
                        type: integer
                      tier:
                        description: |-
                          Use a machine type of the Enterprise edition, such as db-g1-small or
                          db-custom-2-4096.
                        pattern: ^db-(f1-micro|g1-small|custom-[0-9]+-[0-9]+)$
                        type: string
                    type: object
                  small:
                    description: By default db-g1-small with 20 GiB.
                    properties:
                      storageGiB:
                        description: The least storage, in GiB.
                        maximum: 65536
                        minimum: 10
                        type: integer
                      tier:
                        description: |-
                          Use a machine type of the Enterprise edition, such as db-g1-small or
                          db-custom-2-4096.
                        pattern: ^db-(f1-micro|g1-small|custom-[0-9]+-[0-9]+)$
                        type: string
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              encryptionKey:
                description: |-
                  The customer's key, for the databases, caches and backups of new environments.
                  Use a key in the same region, such as
                  projects/acme/locations/us-central1/keyRings/data/cryptoKeys/appenv.
                pattern: ^projects/[a-z0-9.:-]+/locations/[a-z0-9-]+/keyRings/[\w-]+/cryptoKeys/[\w-]+$
                type: string
              network:
                description: |-
                  Required. The VPC network of new environments, with private services
                  access already set up. Use its id, such as
                  projects/acme/global/networks/main.
                pattern: ^projects/[a-z0-9.:-]+/global/networks/[a-z]([a-z0-9-]*[a-z0-9])?$
                type: string
              region:
                description: |-
                  The region of new environments. The default is us-central1. Use a region
                  name, such as europe-west4.
                pattern: ^[a-z]+-[a-z]+[0-9]{1,2}$
                type: string
            type: object
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          logExports:
            description: Send the database's logs to the cloud's log service.
            type: boolean
          membersFrom:
            description: |-
              A RoleBinding in each environment's namespace. Its subjects get a Role of
              their own for reading that environment's Secrets. The chart sets this. Use
              the name of a Kubernetes object.
            maxLength: 253
            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
            type: string
          metadata:
            type: object
          namePrefix:
            description: |-
              Starts every cloud name, for control planes that share a cloud account.
              Use up to 12 lower-case letters, digits and single hyphens, starting with
              a letter.
            maxLength: 12
            pattern: ^([a-z](-?[a-z0-9])*-?)?$
            type: string
          onprem:
            description: Settings for provider onprem.
            properties:
              backup:
                description: How databases are backed up, once a day. Without a method
                  they are not.
                properties:
                  method:
                    description: Stopping existing backups takes none; leaving the
                      method out is refused.
                    enum:
                    - none
                    - volumeSnapshot
                    - plugin
                    type: string
                  objectStore:
                    description: |-
                      Required for plugin, which is the Barman Cloud plugin. Use the name of an
                      ObjectStore that exists in each team's namespace.
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                  snapshotClass:
                    description: |-
                      For volumeSnapshot. Unset, it is the cluster's default. Use the name of a
                      volume snapshot class.
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                type: object
              cacheImage:
                description: |-
                  The image of new caches, with sh, grep, valkey-server and valkey-cli. The
                  default is valkey/valkey:9.0. Use an image with a tag.
                pattern: ^[a-z0-9][\w./:-]*:[\w][\w.-]*(@sha256:[0-9a-f]{64})?$
                type: string
              cacheSizes:
                description: |-
                  What each cacheSize means; other names add sizes. A change resizes existing
                  caches.
                properties:
                  large:
                    description: By default 4096 MiB and 500 millicores.
                    properties:
                      memoryMiB:
                        description: The memory request and limit, in MiB.
                        maximum: 4194304
                        minimum: 128
                        type: integer
                      milliCpu:
                        description: The CPU request, in millicores.
                        maximum: 512000
                        minimum: 10
                        type: integer
                    type: object
                  medium:
                    description: By default 2048 MiB and 250 millicores.
                    properties:
                      memoryMiB:
                        description: The memory request and limit, in MiB.
                        maximum: 4194304
                        minimum: 128
                        type: integer
                      milliCpu:
                        description: The CPU request, in millicores.
                        maximum: 512000
                        minimum: 10
                        type: integer
                    type: object
                  small:
                    description: By default 512 MiB and 100 millicores.
                    properties:
                      memoryMiB:
                        description: The memory request and limit, in MiB.
                        maximum: 4194304
                        minimum: 128
                        type: integer
                      milliCpu:
                        description: The CPU request, in millicores.
                        maximum: 512000
                        minimum: 10
                        type: integer
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              cacheStorageGiB:
                description: |-
                  The volume of each new cache's nodes, in GiB. It cannot grow later, so it
                  must suit the largest cacheSize. The default is 12.
                maximum: 65536
                minimum: 1
                type: integer
              clusterAssignsUser:
                description: |-
                  Leaves the cache's user and groups to the cluster, as OpenShift demands.
                  Otherwise they are 999. A change restarts existing caches.
                type: boolean
              dbImage:
                description: |-
                  The image of new databases. The default is CloudNativePG's own. Use an
                  image whose tag starts with {version}, such as
                  ghcr.io/cloudnative-pg/postgresql:{version}-standard-trixie.
                pattern: ^[a-z0-9][\w./:-]*:\{version\}(-[\w.-]+)?$
                type: string
              dbSizes:
                description: |-
                  What each dbSize means; other names add sizes. A change resizes existing
                  databases.
                properties:
                  large:
                    description: By default 8192 MiB and 2000 millicores, with 100
                      GiB.
                    properties:
                      memoryMiB:
                        description: The memory request and limit, in MiB.
                        maximum: 4194304
                        minimum: 128
                        type: integer
                      milliCpu:
                        description: The CPU request, in millicores.
                        maximum: 512000
                        minimum: 10
                        type: integer
                      storageGiB:
                        description: The least storage, in GiB.
                        maximum: 65536
                        minimum: 1
                        type: integer
                    type: object
                  medium:
                    description: By default 4096 MiB and 1000 millicores, with 50
                      GiB.
                    properties:
                      memoryMiB:
                        description: The memory request and limit, in MiB.
                        maximum: 4194304
                        minimum: 128
                        type: integer
                      milliCpu:
                        description: The CPU request, in millicores.
                        maximum: 512000
                        minimum: 10
                        type: integer
                      storageGiB:
                        description: The least storage, in GiB.
                        maximum: 65536
                        minimum: 1
                        type: integer
                    type: object
                  small:
                    description: By default 1024 MiB and 500 millicores, with 20 GiB.
                    properties:
                      memoryMiB:
                        description: The memory request and limit, in MiB.
                        maximum: 4194304
                        minimum: 128
                        type: integer
                      milliCpu:
                        description: The CPU request, in millicores.
                        maximum: 512000
                        minimum: 10
                        type: integer
                      storageGiB:
                        description: The least storage, in GiB.
                        maximum: 65536
                        minimum: 1
                        type: integer
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
              storageClass:
                description: |-
                  The storage class of new environments' volumes, which must allow
                  expansion. Unset, it is the cluster's default. Use the name of a storage
                  class.
                pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                type: string
            type: object
          overrides:
            additionalProperties:
              type: object
              x-kubernetes-preserve-unknown-fields: true
            description: |-
              JSON merge patches on the composed resources, by key, for fields that have no
              setting. One that would rename, replace, expose or unprotect data is refused.
            type: object
          prices:
            description: Prices for the cost estimate. Without them there is none.
            properties:
              caches:
                additionalProperties:
                  description: A Price is an amount for a month.
                  maximum: 1000000000
                  minimum: 0
                  type: number
                description: One cache node, by class.
                type: object
              currency:
                description: Use a currency code, such as USD.
                pattern: ^[A-Z]{3}$
                type: string
              databases:
                additionalProperties:
                  description: A Price is an amount for a month.
                  maximum: 1000000000
                  minimum: 0
                  type: number
                description: One database instance without a standby, by class.
                type: object
              sample:
                description: Marks every estimate as made from sample prices.
                type: boolean
              storageGiB:
                additionalProperties:
                  description: A Price is an amount for a month.
                  maximum: 1000000000
                  minimum: 0
                  type: number
                description: One GiB of one instance's storage, by provider.
                type: object
            required:
            - currency
            type: object
          provider:
            description: |-
              The cloud that this Composition builds on: aws, gcp, azure or onprem. The
              default is aws.
            type: string
          providerConfigRef:
            description: The provider configuration, and so the cloud account, of
              new environments.
            properties:
              kind:
                description: |-
                  The default is ClusterProviderConfig. Cluster-scoped environments have
                  only one kind, and ignore this.
                enum:
                - ClusterProviderConfig
                - ProviderConfig
                type: string
              name:
                description: The default is default. Use the name of a Kubernetes
                  object.
                maxLength: 253
                pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                type: string
            type: object
          secretNamespace:
            description: |-
              Where a cluster-scoped environment keeps its own Secrets. The default is
              crossplane-system. Use the name of a namespace.
            maxLength: 63
            pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
            type: string
          sizeOrder:
            description: |-
              The sizes, smallest first. The default is small, medium and large. Those that
              are left out come last, by name. Use the names of sizes.
            items:
              pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
              type: string
            maxItems: 64
            type: array
            x-kubernetes-list-type: set
          sqlImage:
            description: |-
              The image of the Jobs that run SQL in a cloud, with sh and psql. The default is
              postgres:{version}-alpine, where {version} is the database's major version.
              Use an image with a tag.
            pattern: ^[a-z0-9][\w./:-]*:[\w{][\w.{}-]*(@sha256:[0-9a-f]{64})?$
            type: string
          tags:
            additionalProperties:
              type: string
            description: Tags for every cloud resource, beside team.
            type: object
          targets:
            additionalProperties:
              description: |-
                A Target is a place for environments, such as an account and a region. Its other
                fields override the top-level settings key by key, but a network is taken whole.
                One with a block for some cloud is offered only on the clouds that it has a
                block for.
              properties:
                defaultFor:
                  description: |-
                    The tiers that come here when an environment names no target. Use the names
                    of tiers.
                  items:
                    type: string
                  type: array
                tiers:
                  description: The tiers that may live here. Unset, any may. Use the
                    names of tiers.
                  items:
                    type: string
                  type: array
              type: object
              x-kubernetes-preserve-unknown-fields: true
            description: Accounts and regions that environments can live in, by name.
            type: object
          teams:
            additionalProperties:
              description: A Team holds what differs for one team.
              properties:
                tags:
                  additionalProperties:
                    type: string
                  description: |-
                    Tags for the team's cloud resources, such as its cost centre. They come before
                    the top-level tags.
                  type: object
              type: object
            description: Settings for single teams, by name. Case does not matter.
            type: object
          tiers:
            description: What each tier means. Other names add tiers, which need backupDays.
            properties:
              dev:
                description: 'By default: one day of backups, and changes apply at
                  once.'
                properties:
                  applyImmediately:
                    description: Apply disruptive changes at once, not in the maintenance
                      window.
                    type: boolean
                  backupDays:
                    description: Days of automatic backups, and so of point-in-time
                      restore.
                    maximum: 35
                    minimum: 1
                    type: integer
                  dbParameters:
                    additionalProperties:
                      description: A DBParameter is the value of one. Use text, a
                        number or a boolean.
                      x-kubernetes-preserve-unknown-fields: true
                    description: PostgreSQL parameters for this tier's databases.
                    type: object
                  deletionProtection:
                    description: Protect environments that do not set deletionProtection
                      themselves.
                    type: boolean
                  highAvailability:
                    description: Keep a standby database in another zone.
                    type: boolean
                  leavingNeedsExplicitProtection:
                    description: |-
                      An environment that leaves this tier must set deletionProtection in the same
                      edit. That is always so for prod.
                    type: boolean
                  rotateEvery:
                    description: |-
                      How often passwords are replaced, in environments that do not say. The server
                      starts each rotation. Use never, or minutes, hours or days, such as 30d.
                    maxLength: 6
                    pattern: ^(never|[1-9][0-9]{0,4}[mhd])$
                    type: string
                type: object
              prod:
                description: |-
                  By default: highly available and protected, with 14 days of backups;
                  changes wait for the maintenance window.
                properties:
                  applyImmediately:
                    description: Apply disruptive changes at once, not in the maintenance
                      window.
                    type: boolean
                  backupDays:
                    description: Days of automatic backups, and so of point-in-time
                      restore.
                    maximum: 35
                    minimum: 1
                    type: integer
                  dbParameters:
                    additionalProperties:
                      description: A DBParameter is the value of one. Use text, a
                        number or a boolean.
                      x-kubernetes-preserve-unknown-fields: true
                    description: PostgreSQL parameters for this tier's databases.
                    type: object
                  deletionProtection:
                    description: Protect environments that do not set deletionProtection
                      themselves.
                    type: boolean
                  highAvailability:
                    description: Keep a standby database in another zone.
                    type: boolean
                  leavingNeedsExplicitProtection:
                    description: |-
                      An environment that leaves this tier must set deletionProtection in the same
                      edit. That is always so for prod.
                    type: boolean
                  rotateEvery:
                    description: |-
                      How often passwords are replaced, in environments that do not say. The server
                      starts each rotation. Use never, or minutes, hours or days, such as 30d.
                    maxLength: 6
                    pattern: ^(never|[1-9][0-9]{0,4}[mhd])$
                    type: string
                type: object
              staging:
                description: 'By default: seven days of backups, and changes apply
                  at once.'
                properties:
                  applyImmediately:
                    description: Apply disruptive changes at once, not in the maintenance
                      window.
                    type: boolean
                  backupDays:
                    description: Days of automatic backups, and so of point-in-time
                      restore.
                    maximum: 35
                    minimum: 1
                    type: integer
                  dbParameters:
                    additionalProperties:
                      description: A DBParameter is the value of one. Use text, a
                        number or a boolean.
                      x-kubernetes-preserve-unknown-fields: true
                    description: PostgreSQL parameters for this tier's databases.
                    type: object
                  deletionProtection:
                    description: Protect environments that do not set deletionProtection
                      themselves.
                    type: boolean
                  highAvailability:
                    description: Keep a standby database in another zone.
                    type: boolean
                  leavingNeedsExplicitProtection:
                    description: |-
                      An environment that leaves this tier must set deletionProtection in the same
                      edit. That is always so for prod.
                    type: boolean
                  rotateEvery:
                    description: |-
                      How often passwords are replaced, in environments that do not say. The server
                      starts each rotation. Use never, or minutes, hours or days, such as 30d.
                    maxLength: 6
                    pattern: ^(never|[1-9][0-9]{0,4}[mhd])$
                    type: string
                type: object
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: true
