# Code generated from the Go types by `make generate`. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: deletedenvironments.platform.acme.io
spec:
  group: platform.acme.io
  names:
    kind: DeletedEnvironment
    listKind: DeletedEnvironmentList
    plural: deletedenvironments
    singular: deletedenvironment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.name
      name: ENVIRONMENT
      type: string
    - jsonPath: .spec.deletedAt
      name: DELETED
      type: date
    - jsonPath: .spec.deletedBy
      name: BY
      type: string
    - jsonPath: .spec.finalSnapshot
      name: FINAL SNAPSHOT
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A DeletedEnvironment is the record of an environment that was deleted: all that
          is needed to bring it back, and no secret.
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
          spec:
            description: What the environment was.
            properties:
              deletedAt:
                description: When it was deleted.
                format: date-time
                type: string
              deletedBy:
                description: Who deleted it. Absent if that was not done through appenv.
                type: string
              finalBackupDays:
                description: How many days the cloud keeps a last backup, where there
                  is no finalSnapshot.
                type: integer
              finalSnapshot:
                description: The snapshot that its deletion was to leave.
                type: string
              name:
                description: The environment's name.
                type: string
              parameters:
                description: The parameters that it had.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              provider:
                description: Its cloud.
                type: string
              snapshots:
                description: Its other snapshots, where they outlast it.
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
              storageGiB:
                description: The storage that its database had grown to, in GiB.
                type: integer
              target:
                description: The target that it lived in. Absent on the top-level
                  settings.
                type: string
              uid:
                description: Its UID, which tells it from a namesake.
                type: string
            required:
            - deletedAt
            - name
            - parameters
            - uid
            type: object
            x-kubernetes-validations:
            - message: a record stands for one environment
              rule: self.uid == oldSelf.uid
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
