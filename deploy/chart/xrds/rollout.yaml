# Code generated from the Go types by `make generate`. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: environmentrollouts.platform.acme.io
spec:
  group: platform.acme.io
  names:
    kind: EnvironmentRollout
    listKind: EnvironmentRolloutList
    plural: environmentrollouts
    singular: environmentrollout
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.package
      name: PACKAGE
      type: string
    - jsonPath: .status.phase
      name: PHASE
      type: string
    - jsonPath: .spec.request
      name: REQUEST
      type: string
    - jsonPath: .status.message
      name: MESSAGE
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An EnvironmentRollout is the state of `appenv rollout`, which
          alone acts on it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          runner:
            description: The command that is carrying it out. No other may write the
              status.
            properties:
              id:
                description: Made up for each run.
                type: string
              seenAt:
                description: Its last sign of life.
                format: date-time
                type: string
              user:
                description: Who runs it.
                type: string
            required:
            - id
            - seenAt
            - user
            type: object
          spec:
            description: What was asked for.
            properties:
              approved:
                description: The waves and the irreversible changes that were approved.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              atOnce:
                description: How many moved environments may be unsettled at a time.
                minimum: 1
                type: integer
              crossplaneNamespace:
                description: Where Crossplane runs.
                type: string
              fingerprint:
                description: A digest of the canary's version and settings when the
                  rollout began.
                type: string
              package:
                description: The canary's package.
                type: string
              request:
                description: Pause, Abort or empty.
                type: string
              startedAt:
                description: When it began.
                format: date-time
                type: string
              startedBy:
                description: Who began it.
                type: string
              timeout:
                description: How long one may take to settle.
                type: string
              waves:
                description: An environment belongs to the first that takes it. The
                  last takes all.
                items:
                  description: A Wave is environments that move together. With no
                    tier, selector or percentage, it takes all.
                  properties:
                    approval:
                      description: Whether it waits for an approval before it begins.
                      type: boolean
                    name:
                      description: As it was typed.
                      type: string
                    percent:
                      description: It brings the share of moved environments up to
                        this.
                      type: integer
                    selector:
                      description: It takes those with these labels.
                      type: string
                    soak:
                      description: How long it is watched, once settled, before the
                        next begins.
                      type: string
                    tier:
                      description: It takes the environments of this tier.
                      enum:
                      - dev
                      - staging
                      - prod
                      type: string
                    until:
                      description: The last place in line that the percentage came
                        to when the rollout began.
                      type: string
                  required:
                  - name
                  - soak
                  type: object
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
            required:
            - atOnce
            - crossplaneNamespace
            - fingerprint
            - package
            - request
            - startedAt
            - startedBy
            - timeout
            - waves
            type: object
          status:
            description: How far it has come.
            properties:
              approval:
                description: The code that lets it go on.
                type: string
              awaited:
                description: What that code adds to spec.approved.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              findings:
                description: 'Why it has halted, or what it wants approved: the first
                  50.'
                items:
                  description: A RolloutNote says something of one environment.
                  properties:
                    environment:
                      description: As <namespace>/<name>.
                      type: string
                    message:
                      description: A sentence.
                      type: string
                  required:
                  - environment
                  - message
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              leftOut:
                description: 'Environments that it does not move for now: the first
                  50.'
                items:
                  description: A RolloutNote says something of one environment.
                  properties:
                    environment:
                      description: As <namespace>/<name>.
                      type: string
                    message:
                      description: A sentence.
                      type: string
                  required:
                  - environment
                  - message
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              message:
                description: What it is doing, or why it has stopped.
                type: string
              phase:
                description: One word for it.
                type: string
              reached:
                description: How many waves have begun. Their environments belong
                  on the canary, and no others.
                minimum: 0
                type: integer
              soakEnds:
                description: When the latest of them has soaked. Absent until it has
                  settled.
                format: date-time
                type: string
              waves:
                description: One for each wave.
                items:
                  description: A WaveProgress counts a wave's environments.
                  properties:
                    leftOut:
                      description: Those that stay where they are for now.
                      type: integer
                    moved:
                      description: Those on the canary.
                      type: integer
                    total:
                      description: All that belong to it.
                      type: integer
                  required:
                  - leftOut
                  - moved
                  - total
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              withdrawn:
                description: Whether the next wave has got worse, and was moved back.
                type: boolean
            required:
            - message
            - phase
            - reached
            type: object
        required:
        - spec
        - status
        type: object
        x-kubernetes-validations:
        - message: a cluster has one rollout, named appenv
          rule: self.metadata.name == 'appenv'
    served: true
    storage: true
    subresources: {}
