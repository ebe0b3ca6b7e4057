{{ include "appenv.policy" (list . "appenv-protect-environments") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [platform.acme.io]
        apiVersions: ["*"]
        resources: [applicationenvironments, appenvs]
        operations: [DELETE]
  matchConditions:
    - name: not-overridden
      expression: >-
        !({{ include "appenv.cel.overridden" . }})
  variables:
    - name: tier
      expression: oldObject.?spec.?parameters.?tier.orValue('dev')
    - name: requested
      expression: >-
        oldObject.?spec.?parameters.?deletionProtection.orValue(variables.tier in {{ include "appenv.protectedTiers" . }})
    - name: released
      expression: oldObject.metadata.?annotations[?'platform.acme.io/release'].orValue('') == 'true'
    # A reconcile that overlapped the deletion would give the parts their owner again.
    - name: stopped
      expression: >-
        oldObject.metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true' &&
        oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Synced' && c.reason == 'ReconcilePaused')
  validations:
    - expression: >-
        !variables.released || (oldObject.?status.?management.orValue('') == 'Released' &&
        ((variables.stopped && request.?options.?propagationPolicy.orValue('') == 'Orphan') || has(oldObject.metadata.deletionTimestamp)))
      reason: Forbidden
      messageExpression: >-
        'Environment ' + oldObject.metadata.name + ' is being released, and its parts must outlast it. ' +
        'Run appenv release, or wait until status.management is Released, pause it, and once Crossplane has seen that delete it with --cascade=orphan.'
    - expression: variables.released || !variables.requested
      reason: Forbidden
      messageExpression: >-
        'Environment ' + oldObject.metadata.name + ' is protected from deletion by ' +
        (has(oldObject.spec.parameters.deletionProtection) ? 'spec.parameters.deletionProtection' : 'its tier, ' + variables.tier) +
        '. Set spec.parameters.deletionProtection to false, wait until status.protected is no longer true, then delete it.'
    - expression: variables.released || !oldObject.?status.?protected.orValue(false)
      reason: Forbidden
      messageExpression: >-
        'Environment ' + oldObject.metadata.name + ' is still protected: the cloud has not yet reported protection off. ' +
        'Wait until status.protected is no longer true, then delete it. If it stays true, see status.message and the conditions.'
    # A terminating claim stops passing edits on. Deleted before its last edit
    # arrived, it could leave its environment protected, out of the team's reach.
    - expression: >-
        request.resource.resource != 'appenvs' || !has(oldObject.spec.resourceRef) ||
        !oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Synced' &&
        (c.reason == 'ReconcilePaused' || c.?observedGeneration.orValue(oldObject.metadata.generation) < oldObject.metadata.generation))
      reason: Forbidden
      messageExpression: >-
        'Claim ' + oldObject.metadata.name + ' may have edits that have not reached its environment, which could still be protected. ' +
        'Remove the annotation crossplane.io/paused if it is set, and try again in a moment.'
---
{{ include "appenv.binding" (list . "appenv-protect-environments") }}
