# A patch for Argo CD's ConfigMap argocd-cm. The script needs none of Lua's libraries.
data:
  resource.customizations.health.platform.acme.io_ApplicationEnvironment: &health |
    local status = obj.status or {}
    local annotations = obj.metadata.annotations or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local synced, valid = conditions.Synced, conditions.Valid

    if obj.metadata.deletionTimestamp then
      return {status = "Progressing", message = "The environment is being deleted."}
    elseif annotations["crossplane.io/paused"] == "true" then
      return {status = "Suspended", message = "The environment is paused."}
    elseif not synced or (synced.observedGeneration or 0) < obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for Crossplane."}
    end

    -- A refused edit leaves the phase as it was.
    if valid and valid.status == "False" then
      return {status = "Degraded", message = "Refused: " .. (valid.message or "")}
    elseif synced.status == "False" then
      return {status = "Degraded", message = synced.message}
    elseif valid and valid.status == "Unknown" then
      return {status = "Degraded", message = valid.message}
    end

    local health = ({Ready = "Healthy", Degraded = "Degraded", Failed = "Degraded"})[status.phase or ""]
    if status.phase == "Updating" then
      -- A maintenance window may be days away, and must not hold up the next sync wave.
      for _, change in ipairs(status.pendingChanges or {}) do
        if change.approval and change.approval ~= annotations["platform.acme.io/approve-changes"] then
          health = "Suspended"
        elseif change.window then
          health = health or "Healthy"
        else
          health = "Progressing"
          break
        end
      end
    end
    return {status = health or "Progressing", message = status.message}
  resource.customizations.health.platform.acme.io_AppEnv: *health
