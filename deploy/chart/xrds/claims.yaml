# Code generated from the Go types by `make generate`. DO NOT EDIT.
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: applicationenvironments.platform.acme.io
spec:
  claimNames:
    kind: AppEnv
    plural: appenvs
  defaultCompositionRef:
    name: aws.standard.environment
  group: platform.acme.io
  names:
    kind: ApplicationEnvironment
    listKind: ApplicationEnvironmentList
    plural: applicationenvironments
    singular: applicationenvironment
  scope: LegacyCluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.parameters.team
      name: TEAM
      type: string
    - jsonPath: .status.phase
      name: PHASE
      type: string
    - jsonPath: .status.dbEndpoint
      name: DATABASE
      type: string
    - jsonPath: .status.cacheEndpoint
      name: CACHE
      type: string
    - jsonPath: .status.conditions[?(@.type=="Valid")].status
      name: VALID
      type: string
    - jsonPath: .spec.parameters.tier
      name: TIER
      priority: 1
      type: string
    - jsonPath: .status.target
      name: TARGET
      priority: 1
      type: string
    - jsonPath: .status.protected
      name: PROTECTED
      priority: 1
      type: boolean
    - jsonPath: .status.expiresAt
      name: EXPIRES
      priority: 1
      type: string
    - jsonPath: .status.message
      name: MESSAGE
      priority: 1
      type: string
    name: v1alpha1
    referenceable: true
    schema:
      openAPIV3Schema:
        description: |-
          An ApplicationEnvironment is a PostgreSQL database and a Redis cache for one
          application. Their addresses and passwords arrive in the Secret that
          status.connectionSecret names, ready for envFrom.
        properties:
          spec:
            description: What the environment should be.
            properties:
              parameters:
                description: The environment's parameters. Only team is required.
                properties:
                  addons:
                    additionalProperties:
                      default: {}
                      description: An Addon is one choice from the platform's catalogue.
                      properties:
                        after:
                          description: |-
                            Add-ons that must succeed first, besides those that the values refer to. Use
                            the names of this environment's add-ons.
                          items:
                            maxLength: 24
                            pattern: ^[a-z](-?[a-z0-9])*$
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: set
                        values:
                          description: |-
                            What the entry's schema asks for. A whole value may be a reference, such as
                            ${database.host}, ${connectionSecret} or ${addons.bucket.outputs.name}.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    description: Not offered with claims.
                    maxProperties: 100
                    type: object
                  cacheEviction:
                    description: |-
                      Which keys a full cache throws out: never, for job queues, refuses writes
                      instead; volatile drops only keys that expire; all drops any. Unset, it is the
                      cloud's default.
                    enum:
                    - never
                    - volatile
                    - all
                    type: string
                  cacheNodes:
                    default: 1
                    description: 'The number of cache nodes: one primary, and the
                      rest replicas.'
                    maximum: 5
                    minimum: 1
                    type: integer
                  cacheSize:
                    default: small
                    description: The size of each cache node.
                    enum:
                    - small
                    - medium
                    - large
                    type: string
                  databaseFrom:
                    description: Not offered with claims.
                    properties:
                      environment:
                        description: |-
                          It cannot be deleted, or expire, while it is used. Use the name of an
                          environment in this namespace that has a database of its own.
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - environment
                    type: object
                  dbExtensions:
                    description: |-
                      PostgreSQL extensions to create in the database, from those that the platform
                      offers. One taken off the list stays installed. Use names such as pg_trgm.
                    items:
                      maxLength: 63
                      pattern: ^[a-z][a-z0-9_-]*$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: set
                  dbReplicas:
                    description: |-
                      The number of read replicas, reached through DATABASE_READ_URL. They hold no
                      data of their own, and can be removed.
                    maximum: 5
                    minimum: 0
                    type: integer
                  dbSize:
                    default: small
                    description: |-
                      The database's size. Changing it restarts the database and keeps the
                      data. Storage never shrinks.
                    enum:
                    - small
                    - medium
                    - large
                    type: string
                  dbStorageGiB:
                    description: |-
                      The least storage for the database, in GiB. Unset, it follows dbSize.
                      Storage grows by itself as it fills, and never shrinks.
                    maximum: 65536
                    minimum: 1
                    type: integer
                  dbVersion:
                    description: |-
                      The PostgreSQL major version, from those that the platform offers. Unset,
                      it stays at the running version. Raising it upgrades the database, which
                      cannot be undone. Use a major version alone, such as "17".
                    pattern: ^[1-9][0-9]$
                    type: string
                  deletionProtection:
                    description: |-
                      Whether deleting the environment is refused. Unset, it follows the tier.
                      After switching it off, wait for status.protected to turn false.
                    type: boolean
                  importFrom:
                    description: Not offered with claims.
                    properties:
                      cache:
                        description: |-
                          The cache to take over. Use its name in the cloud: on azure as
                          resource-group/name.
                        maxLength: 154
                        pattern: ^([\w.()-]+/)?[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                        type: string
                      database:
                        description: |-
                          The database to take over. Use its name in the cloud: on azure as
                          resource-group/name, and on-premises that of a Cluster in this namespace.
                        maxLength: 154
                        pattern: ^([\w.()-]+/)?[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                        type: string
                      passwordSecret:
                        description: |-
                          Holds the owner's PGPASSWORD, and where they are needed PGUSER, PGDATABASE and
                          REDIS_PASSWORD. Use the name of a Secret in this namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: name a database, a cache or both
                      rule: has(self.database) || has(self.cache)
                  restoreFrom:
                    description: Not offered with claims.
                    properties:
                      environment:
                        description: |-
                          The environment to copy. With snapshot, it may have been deleted. Use the
                          name of an environment in this namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                      snapshot:
                        description: |-
                          A snapshot of that environment, such as its status.database.finalSnapshot,
                          or while it lives one of the labels in its snapshots.
                          Use lower-case letters, digits and single inner hyphens, starting with a
                          letter, or with rds: for an automated one.
                        maxLength: 255
                        pattern: ^(rds:)?[a-z](-?[a-z0-9])*$
                        type: string
                      time:
                        description: |-
                          The moment to copy, within the source's backup retention. Unset, it is the
                          latest that the cloud can restore. Use an RFC 3339 time, such as
                          2026-01-31T09:30:00Z.
                        format: date-time
                        maxLength: 40
                        type: string
                    required:
                    - environment
                    type: object
                    x-kubernetes-validations:
                    - message: set time or snapshot, not both
                      rule: '!has(self.time) || !has(self.snapshot)'
                  rotateEvery:
                    description: |-
                      How often the passwords are replaced. Unset, it follows the tier. Applications
                      must read the Secret again within that time. Use never, or minutes, hours or
                      days, such as 30d.
                    maxLength: 6
                    pattern: ^(never|[1-9][0-9]{0,4}[mhd])$
                    type: string
                  services:
                    description: |-
                      What the environment has. Unset, it is both. One can be added later. Dropping
                      the cache erases it, and waits for approval. The database is never dropped.
                    items:
                      description: A Service is something that an environment can
                        have.
                      enum:
                      - database
                      - cache
                      type: string
                    maxItems: 2
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  snapshots:
                    description: |-
                      Snapshots of the database, each taken when it joins the list. Taking one off
                      deletes it, and waits for approval. Use labels of up to 40 lower-case letters,
                      digits and single inner hyphens, starting with a letter.
                    items:
                      maxLength: 40
                      pattern: ^[a-z](-?[a-z0-9])*$
                      type: string
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: set
                  target:
                    description: |-
                      The account and region to live in, from those that the platform offers.
                      Unset, the tier chooses. It can be set only at creation, and the environment
                      never moves. Use the name of a target.
                    maxLength: 63
                    pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                    type: string
                  team:
                    description: |-
                      The team that owns the environment. It labels every resource and tags it
                      in the cloud. Use 1 to 54 letters, digits and inner hyphens.
                    maxLength: 54
                    pattern: ^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$
                    type: string
                  tier:
                    default: dev
                    description: |-
                      The tier sets high availability, backup retention, deletion protection,
                      and whether changes wait for the maintenance window. Leaving prod needs
                      deletionProtection set explicitly.
                    enum:
                    - dev
                    - staging
                    - prod
                    type: string
                  ttl:
                    description: |-
                      How long after its creation the environment expires, and may be deleted
                      with no final snapshot. It can be set only at creation, then extended or
                      removed. Protection from the tier suspends it. Use minutes, hours or days,
                      such as 90m, 72h or 7d.
                    maxLength: 6
                    pattern: ^[1-9][0-9]{0,4}[mhd]$
                    type: string
                    x-kubernetes-validations:
                    - message: ttl can be extended or removed, but not shortened;
                        to end the environment sooner, delete it
                      rule: 'int(self.substring(0, size(self) - 1)) * (self.endsWith(''d'')
                        ? 1440 : self.endsWith(''h'') ? 60 : 1) >= int(oldSelf.substring(0,
                        size(oldSelf) - 1)) * (oldSelf.endsWith(''d'') ? 1440 : oldSelf.endsWith(''h'')
                        ? 60 : 1)'
                required:
                - team
                type: object
                x-kubernetes-validations:
                - fieldPath: .tier
                  message: leaving the prod tier could lift deletion protection; set
                    deletionProtection to true or false in the same edit
                  rule: oldSelf.tier != 'prod' || self.tier == 'prod' || has(self.deletionProtection)
                - fieldPath: .restoreFrom
                  message: restoreFrom can only be set when the environment is created;
                    restore into a new environment
                  rule: '!has(self.restoreFrom) || (has(oldSelf.restoreFrom) && self.restoreFrom
                    == oldSelf.restoreFrom)'
                - fieldPath: .ttl
                  message: ttl can only be set when the environment is created; it
                    may then be extended or removed
                  rule: '!has(self.ttl) || has(oldSelf.ttl)'
                - fieldPath: .ttl
                  message: an environment cannot both expire and be protected; remove
                    ttl or deletionProtection
                  rule: '!has(self.ttl) || !has(self.deletionProtection) || !self.deletionProtection'
                - fieldPath: .target
                  message: target can only be set when the environment is created,
                    since data cannot move; restore into a new environment
                  rule: '!has(self.target) || (has(oldSelf.target) && self.target
                    == oldSelf.target)'
                - fieldPath: .services
                  message: the database is never dropped; to be rid of it, delete
                    the environment
                  rule: '!has(self.services) || ''database'' in self.services || (has(oldSelf.services)
                    && !(''database'' in oldSelf.services))'
                - fieldPath: .importFrom
                  message: importFrom can only be set when the environment is created,
                    and then stays as it is
                  rule: has(self.importFrom) == has(oldSelf.importFrom) && (!has(self.importFrom)
                    || self.importFrom == oldSelf.importFrom)
                - fieldPath: .restoreFrom
                  message: restoreFrom is not offered with claims
                  rule: '!has(self.restoreFrom)'
                - fieldPath: .databaseFrom
                  message: databaseFrom is not offered with claims
                  rule: '!has(self.databaseFrom)'
                - fieldPath: .importFrom
                  message: importFrom is not offered with claims
                  rule: '!has(self.importFrom)'
                - fieldPath: .addons
                  message: addons is not offered with claims
                  rule: '!has(self.addons)'
            required:
            - parameters
            type: object
          status:
            description: What is really running.
            properties:
              addons:
                description: Each add-on and its state, in the order in which they
                  run.
                items:
                  description: AddonStatus describes one add-on.
                  properties:
                    after:
                      description: The add-ons that it comes after.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    approval:
                      description: |-
                        The value of the annotation platform.acme.io/approve-changes that lets it go
                        ahead or, after a failure, run again.
                      type: string
                    holdsData:
                      description: Whether removing it loses data.
                      type: boolean
                    kind:
                      description: job, helm, kustomize or terraform.
                      type: string
                    message:
                      description: What it waits for, or why it failed.
                      type: string
                    name:
                      description: Its name in the catalogue.
                      type: string
                    outputs:
                      description: Its plain outputs. Sensitive ones are only in its
                        Secret.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    resource:
                      description: The object that does the work, as kubectl names
                        it.
                      type: string
                    restoreTime:
                      description: The moment before its latest run, in RFC 3339,
                        where that stands in for a snapshot.
                      type: string
                    runs:
                      description: How many runs have begun.
                      type: integer
                    snapshot:
                      description: The label of the snapshot from before its latest
                        run.
                      type: string
                    state:
                      description: Waiting, Running, Ready, Failed, RolledBack, Skipped
                        or Removing.
                      type: string
                  required:
                  - name
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              cache:
                description: The cache, as the cloud last reported it.
                properties:
                  class:
                    description: The cloud's name for the running node size.
                    type: string
                  eviction:
                    description: The running eviction policy, such as noeviction,
                      once cacheEviction sets one.
                    type: string
                  failover:
                    description: Whether a replica takes over when the primary fails.
                    type: boolean
                  host:
                    description: The primary's host.
                    type: string
                  nodes:
                    description: The number of running nodes.
                    type: integer
                  port:
                    description: The port to connect to.
                    type: integer
                  version:
                    description: The running engine version.
                    type: string
                type: object
              cacheEndpoint:
                description: The host of the cache's primary.
                type: string
              connectionSecret:
                description: The name of the Secret that holds DATABASE_URL, REDIS_URL
                  and their parts.
                type: string
              credentials:
                description: The last rotation of the passwords, and when the next
                  is due.
                properties:
                  dueAt:
                    description: When rotateEvery calls for the next rotation. Absent
                      during one.
                    format: date-time
                    type: string
                  login:
                    description: The database's login that is published.
                    type: string
                  revoke:
                    description: The same for platform.acme.io/revoke.
                    type: string
                  revokedAt:
                    description: When earlier passwords were last revoked.
                    format: date-time
                    type: string
                  rotate:
                    description: The annotation platform.acme.io/rotate that this
                      status has taken into account.
                    type: string
                  rotatedAt:
                    description: When the published password was first proven.
                    format: date-time
                    type: string
                  state:
                    description: Rotating, Rotated or Failed. In each, the published
                      passwords work.
                    type: string
                type: object
              database:
                description: The database, as the cloud last reported it.
                properties:
                  class:
                    description: The cloud's name for the running size.
                    type: string
                  closed:
                    description: True once it has stopped for the annotation platform.acme.io/closing.
                    type: boolean
                  extensions:
                    description: The extensions from dbExtensions that have been created,
                      with commas between.
                    type: string
                  finalBackupDays:
                    description: |-
                      How many days the cloud keeps a last backup after deletion, where there is no
                      finalSnapshot. Only the platform team can restore it.
                    type: integer
                  finalSnapshot:
                    description: |-
                      The snapshot that deleting the environment leaves behind. Where restoreFrom
                      is offered, it brings the data back from it.
                    type: string
                  highAvailability:
                    description: Whether a standby takes over when the primary fails.
                    type: boolean
                  host:
                    description: The host to connect to.
                    type: string
                  id:
                    description: The cloud's id for this database. A replacement gets
                      another.
                    type: string
                  lastBackup:
                    description: When the last good backup ended, in RFC 3339. Only
                      on-premises reports it.
                    type: string
                  lostId:
                    description: |-
                      The id of a database that this one replaced. The environment stays
                      Degraded until the annotation platform.acme.io/accept-data-loss names it.
                    type: string
                  name:
                    description: The name of the database within the server, unless
                      it is app.
                    type: string
                  owner:
                    description: The role that appenv administers it as, unless that
                      is app.
                    type: string
                  passwordSecretUid:
                    description: |-
                      The UID of the Secret in which an operator keeps the password. If that is
                      deleted, the operator makes another, with a new password.
                    type: string
                  port:
                    description: The port to connect to.
                    type: integer
                  readHosts:
                    description: Their hosts, with commas between.
                    type: string
                  replicas:
                    description: The number of read replicas that serve.
                    type: integer
                  restorableDays:
                    description: |-
                      How many days back they reach at most. Absent on-premises, where the object
                      store decides.
                    type: integer
                  restorableSince:
                    description: When backups that restore to any moment began, in
                      RFC 3339, where that is known.
                    type: string
                  sourceId:
                    description: The id of that environment's database.
                    type: string
                  sourceReplaced:
                    description: |-
                      True if that environment, or its database, was replaced before the copy was
                      known to be made. Removing restoreFrom accepts whatever was copied.
                    type: boolean
                  sourceUid:
                    description: The UID of the environment that is being copied,
                      until the copy exists.
                    type: string
                  storageGiB:
                    description: The allocated storage, in GiB.
                    type: integer
                  version:
                    description: The running PostgreSQL version, such as 17.6.
                    type: string
                type: object
              databaseFrom:
                description: |-
                  The environment whose database that Secret leads to, if it is not this one's own.
                  dbEndpoint is then that database's, and database still describes this one's own.
                type: string
              dbEndpoint:
                description: The database's host:port.
                type: string
              estimatedMonthlyCost:
                description: What the requested sizes cost, where the platform team
                  has set prices.
                properties:
                  amount:
                    description: The sum for a month, such as 42.50, or unknown if
                      a price is missing.
                    type: string
                  currency:
                    description: The currency of the amount.
                    type: string
                  excludes:
                    description: What the estimate leaves out.
                    type: string
                  missingPrices:
                    description: The settings that would have to hold a price for
                      the amount to be known.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  sample:
                    description: True if the prices are samples, and not what anyone
                      is charged.
                    type: boolean
                required:
                - amount
                type: object
              expiresAt:
                description: When the ttl runs out. Absent without one, and while
                  protected.
                format: date-time
                type: string
              history:
                description: The last ten distinct sets of parameters that were accepted,
                  oldest first.
                items:
                  description: A Revision is a set of parameters that the environment
                    has had.
                  properties:
                    formerly:
                      description: Numbers that this set had before, where another
                        entry directly followed one.
                      items:
                        type: integer
                      type: array
                      x-kubernetes-list-type: atomic
                    parameters:
                      description: The parameters, with their defaults filled in.
                      properties:
                        addons:
                          additionalProperties:
                            description: An Addon is one choice from the platform's
                              catalogue.
                            properties:
                              after:
                                description: |-
                                  Add-ons that must succeed first, besides those that the values refer to. Use
                                  the names of this environment's add-ons.
                                items:
                                  maxLength: 24
                                  pattern: ^[a-z](-?[a-z0-9])*$
                                  type: string
                                maxItems: 16
                                type: array
                                x-kubernetes-list-type: set
                              values:
                                description: |-
                                  What the entry's schema asks for. A whole value may be a reference, such as
                                  ${database.host}, ${connectionSecret} or ${addons.bucket.outputs.name}.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                          description: |-
                            What else to deliver, by its name in the platform's catalogue: jobs, charts,
                            manifests and Terraform modules. They run after the database and the cache.
                          maxProperties: 100
                          type: object
                        cacheEviction:
                          description: |-
                            Which keys a full cache throws out: never, for job queues, refuses writes
                            instead; volatile drops only keys that expire; all drops any. Unset, it is the
                            cloud's default.
                          enum:
                          - never
                          - volatile
                          - all
                          type: string
                        cacheNodes:
                          description: 'The number of cache nodes: one primary, and
                            the rest replicas.'
                          maximum: 5
                          minimum: 1
                          type: integer
                        cacheSize:
                          description: The size of each cache node.
                          enum:
                          - small
                          - medium
                          - large
                          type: string
                        databaseFrom:
                          description: |-
                            Have the connection Secret lead to another environment's database. This one's
                            own is kept, so removing the parameter swaps back.
                          properties:
                            environment:
                              description: |-
                                It cannot be deleted, or expire, while it is used. Use the name of an
                                environment in this namespace that has a database of its own.
                              maxLength: 63
                              pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                              type: string
                          required:
                          - environment
                          type: object
                        dbExtensions:
                          description: |-
                            PostgreSQL extensions to create in the database, from those that the platform
                            offers. One taken off the list stays installed. Use names such as pg_trgm.
                          items:
                            maxLength: 63
                            pattern: ^[a-z][a-z0-9_-]*$
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: set
                        dbReplicas:
                          description: |-
                            The number of read replicas, reached through DATABASE_READ_URL. They hold no
                            data of their own, and can be removed.
                          maximum: 5
                          minimum: 0
                          type: integer
                        dbSize:
                          description: |-
                            The database's size. Changing it restarts the database and keeps the
                            data. Storage never shrinks.
                          enum:
                          - small
                          - medium
                          - large
                          type: string
                        dbStorageGiB:
                          description: |-
                            The least storage for the database, in GiB. Unset, it follows dbSize.
                            Storage grows by itself as it fills, and never shrinks.
                          maximum: 65536
                          minimum: 1
                          type: integer
                        dbVersion:
                          description: |-
                            The PostgreSQL major version, from those that the platform offers. Unset,
                            it stays at the running version. Raising it upgrades the database, which
                            cannot be undone. Use a major version alone, such as "17".
                          pattern: ^[1-9][0-9]$
                          type: string
                        deletionProtection:
                          description: |-
                            Whether deleting the environment is refused. Unset, it follows the tier.
                            After switching it off, wait for status.protected to turn false.
                          type: boolean
                        importFrom:
                          description: |-
                            Take over an existing database or cache. Only an administrator can set it, at
                            creation. Nothing is changed until the differences are approved.
                          properties:
                            cache:
                              description: |-
                                The cache to take over. Use its name in the cloud: on azure as
                                resource-group/name.
                              maxLength: 154
                              pattern: ^([\w.()-]+/)?[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                              type: string
                            database:
                              description: |-
                                The database to take over. Use its name in the cloud: on azure as
                                resource-group/name, and on-premises that of a Cluster in this namespace.
                              maxLength: 154
                              pattern: ^([\w.()-]+/)?[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                              type: string
                            passwordSecret:
                              description: |-
                                Holds the owner's PGPASSWORD, and where they are needed PGUSER, PGDATABASE and
                                REDIS_PASSWORD. Use the name of a Secret in this namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                              type: string
                          type: object
                        restoreFrom:
                          description: |-
                            Start the database as a copy of another environment's, in the same
                            namespace. It can be set only at creation, and removed later.
                          properties:
                            environment:
                              description: |-
                                The environment to copy. With snapshot, it may have been deleted. Use the
                                name of an environment in this namespace.
                              maxLength: 63
                              pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                              type: string
                            snapshot:
                              description: |-
                                A snapshot of that environment, such as its status.database.finalSnapshot,
                                or while it lives one of the labels in its snapshots.
                                Use lower-case letters, digits and single inner hyphens, starting with a
                                letter, or with rds: for an automated one.
                              maxLength: 255
                              pattern: ^(rds:)?[a-z](-?[a-z0-9])*$
                              type: string
                            time:
                              description: |-
                                The moment to copy, within the source's backup retention. Unset, it is the
                                latest that the cloud can restore. Use an RFC 3339 time, such as
                                2026-01-31T09:30:00Z.
                              format: date-time
                              maxLength: 40
                              type: string
                          required:
                          - environment
                          type: object
                        rotateEvery:
                          description: |-
                            How often the passwords are replaced. Unset, it follows the tier. Applications
                            must read the Secret again within that time. Use never, or minutes, hours or
                            days, such as 30d.
                          maxLength: 6
                          pattern: ^(never|[1-9][0-9]{0,4}[mhd])$
                          type: string
                        services:
                          description: |-
                            What the environment has. Unset, it is both. One can be added later. Dropping
                            the cache erases it, and waits for approval. The database is never dropped.
                          items:
                            description: A Service is something that an environment
                              can have.
                            enum:
                            - database
                            - cache
                            type: string
                          maxItems: 2
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                        snapshots:
                          description: |-
                            Snapshots of the database, each taken when it joins the list. Taking one off
                            deletes it, and waits for approval. Use labels of up to 40 lower-case letters,
                            digits and single inner hyphens, starting with a letter.
                          items:
                            maxLength: 40
                            pattern: ^[a-z](-?[a-z0-9])*$
                            type: string
                          maxItems: 20
                          type: array
                          x-kubernetes-list-type: set
                        target:
                          description: |-
                            The account and region to live in, from those that the platform offers.
                            Unset, the tier chooses. It can be set only at creation, and the environment
                            never moves. Use the name of a target.
                          maxLength: 63
                          pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                          type: string
                        team:
                          description: |-
                            The team that owns the environment. It labels every resource and tags it
                            in the cloud. Use 1 to 54 letters, digits and inner hyphens.
                          maxLength: 54
                          pattern: ^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$
                          type: string
                        tier:
                          description: |-
                            The tier sets high availability, backup retention, deletion protection,
                            and whether changes wait for the maintenance window. Leaving prod needs
                            deletionProtection set explicitly.
                          enum:
                          - dev
                          - staging
                          - prod
                          type: string
                        ttl:
                          description: |-
                            How long after its creation the environment expires, and may be deleted
                            with no final snapshot. It can be set only at creation, then extended or
                            removed. Protection from the tier suspends it. Use minutes, hours or days,
                            such as 90m, 72h or 7d.
                          maxLength: 6
                          pattern: ^[1-9][0-9]{0,4}[mhd]$
                          type: string
                      required:
                      - team
                      type: object
                    revision:
                      description: Counts up from 1. Returning to an earlier set gives
                        it a new number.
                      type: integer
                    sha256:
                      description: The SHA-256 of the parameters, as compact JSON
                        with sorted keys.
                      type: string
                  required:
                  - parameters
                  - revision
                  - sha256
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              management:
                description: |-
                  Set while appenv changes nothing in the cloud. Observed: an import waits for
                  approval. Released: the resources will outlast the environment.
                type: string
              message:
                description: One line on what is awaited, or the cloud's own error.
                type: string
              pendingChanges:
                description: Changes that were requested and are not yet running.
                items:
                  description: A PendingChange was requested and is not yet running.
                  properties:
                    approval:
                      description: |-
                        Set in place of window on a cloud that cannot schedule the change. It goes
                        ahead once the annotation platform.acme.io/approve-changes has this value.
                      type: string
                    field:
                      description: The property that changes, such as class or version.
                      type: string
                    from:
                      description: The running value.
                      type: string
                    impact:
                      description: |-
                        The worst that the change does: none, restart, irreversible or losesData.
                        A change that loses data needs approval on every tier.
                      type: string
                    service:
                      description: What changes, such as database or cache.
                      type: string
                    to:
                      description: The requested value.
                      type: string
                    window:
                      description: The weekly maintenance window that the change waits
                        for, in UTC.
                      type: string
                  required:
                  - field
                  - from
                  - service
                  - to
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              phase:
                description: |-
                  Provisioning: not yet usable. Ready: usable, nothing pending. Updating:
                  usable, with a change in flight or waiting. Degraded: was usable, and a
                  part now reports an error or is unavailable. Failed: never usable, and a
                  part reports an error.
                type: string
              protected:
                description: |-
                  True while deletion protection is requested, or the cloud still reports
                  it on. Deleting the environment is refused until it is false.
                type: boolean
              resources:
                description: Each part of the environment and its state.
                items:
                  description: |-
                    ResourceStatus describes one composed resource, so that clients need no
                    access to it.
                  properties:
                    key:
                      description: The resource's permanent key within the environment.
                      type: string
                    kind:
                      description: The resource's Kubernetes kind.
                      type: string
                    message:
                      description: Why the resource is not Ready, where that is known.
                      type: string
                    service:
                      description: 'What it is for: database or cache. Absent if it
                        serves both.'
                      type: string
                    state:
                      description: Waiting, Creating, Ready, Updating, Unavailable
                        or Error.
                      type: string
                  required:
                  - key
                  - kind
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              snapshots:
                description: The snapshots that the parameter snapshots, or an add-on,
                  has asked for.
                items:
                  description: A Snapshot is one that the parameter snapshots asked
                    for.
                  properties:
                    label:
                      description: Its entry in the parameter snapshots.
                      type: string
                    name:
                      description: What restoreFrom.snapshot knows it by, even after
                        the environment is deleted.
                      type: string
                    state:
                      description: Creating, Available, Failed or Gone.
                      type: string
                    takenAt:
                      description: When it was taken, in RFC 3339.
                      type: string
                  required:
                  - label
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              target:
                description: |-
                  The target that the environment lives in, for good. Absent on the platform's
                  top-level settings.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
