# Entries for the tests, beside the example's.
settings:
  addons:
    flaky:
      job: &count
        image: node.invalid/valkey:9.1
        command: [sh, -c, 'test "$(valkey-cli --no-auth-warning -u "$REDIS_URL" incr "$0")" -gt "$1"', "${values.key}", "${values.failures}"]
        memoryMiB: 32
        milliCpu: 10
      retries: 1
    optional: {job: *count, onFailure: continue}
    required: {job: *count}
    gated: {job: *count, approval: [prod]}
    elsewhere: {job: *count, tiers: [dev]}
    echo:
      job:
        image: node.invalid/valkey:9.1
        command: [sh, -c, 'valkey-cli --no-auth-warning -u "$REDIS_URL" set echo "$0|$TEXT"', "${values.text}"]
        env: {TEXT: "${values.text}"}
        memoryMiB: 32
        milliCpu: 10
    chart:
      helm: &chart {chart: {repository: "oci://registry.example.com/charts", name: probe, version: 1.0.0}}
      retries: 2
    second-chart: {helm: *chart}
    module:
      terraform: &module {module: "https://modules.example.com/probe-module.tgz"}
      retries: 1
      holdsData: true
    slow-module: {terraform: *module, timeout: 20s}
    manifests:
      kustomize: {source: {kind: OCIRepository, name: probe-manifests}}
    escape:
      kustomize: {source: {kind: OCIRepository, name: escape}}
      retries: 1
    takeover:
      kustomize: {source: {kind: OCIRepository, name: takeover}, values: {secret: "${connectionSecret}"}}
