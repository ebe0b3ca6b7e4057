# The platform team's part: values for appenv's chart, with the catalogue.
membersMayDeploy: true
settings:
  addons:
    migrate:
      description: Brings the database's schema up to date.
      job: {image: "${values.image}", args: [migrate], memoryMiB: 64, milliCpu: 50}
      schema:
        type: object
        required: [image]
        properties:
          image: {type: string, description: The application's image.}
      snapshotBefore: true
      timeout: 10m
      retries: 1
      approval: [prod]

    uploads:
      description: A volume for uploaded files.
      terraform:
        module: https://modules.example.com/uploads.tgz
        values: {namespace: "${environment.namespace}", environment: "${environment.name}"}
      schema:
        type: object
        properties:
          sizeGiB: {type: integer, minimum: 1, maximum: 100, default: 1}
      holdsData: true

    web:
      description: The application's server.
      helm:
        chart: {repository: "oci://registry.example.com/charts", name: shop, version: 1.0.0}
        values: {name: "${environment.name}", secretName: "${connectionSecret}"}
      schema:
        type: object
        required: [image, uploadsClaim]
        properties:
          image: {type: string, description: The application's image.}
          uploadsClaim: {type: string, description: The volume claim for uploads.}
          greeting: {type: string, maxLength: 80}
      timeout: 5m
      onFailure: rollback

    dashboards:
      description: A dashboard for the database.
      kustomize:
        source: {kind: OCIRepository, name: dashboards}
        values: {environment: "${environment.name}", databaseHost: "${database.host}"}
      schema:
        type: object
        properties:
          title: {type: string, default: Shop}
      tiers: [staging, prod]
      onFailure: continue
