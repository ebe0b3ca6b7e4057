# A patch for the Flux Kustomization that applies environments.
spec:
  wait: true
  healthCheckExprs:
    - &health
      apiVersion: platform.acme.io/v1alpha1
      kind: ApplicationEnvironment
      inProgress: >-
        has(metadata.deletionTimestamp) ||
        !status.?conditions.orValue([]).exists(c, c.type == 'Synced' && c.?observedGeneration.orValue(0) >= metadata.generation)
      # A refused edit leaves the phase as it was.
      failed: >-
        status.conditions.exists(c, c.type == 'Valid' && c.status == 'False') ||
        status.?phase.orValue('') in ['Degraded', 'Failed']
      # A window or an approval may be days away, and the environment serves meanwhile.
      current: >-
        status.conditions.all(c, !(c.type in ['Synced', 'Valid']) || c.status == 'True') &&
        (status.?phase.orValue('') == 'Ready' ||
        status.?phase.orValue('') == 'Updating' && size(status.?pendingChanges.orValue([])) > 0 &&
        status.pendingChanges.all(c, has(c.window) ||
        has(c.approval) && c.approval != metadata.?annotations[?'platform.acme.io/approve-changes'].orValue('')))
    - <<: *health
      kind: AppEnv
