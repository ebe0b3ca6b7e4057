import type { Environment, PendingChange } from "../api/types";
import { capitalize, humanize } from "../format";
import { dropsCache, whenFull } from "../services";
import { Button } from "../ui/Button";
import { Change } from "../ui/Change";
import { Card } from "../ui/Page";

const isUnapproved = (env: Environment, { approval }: PendingChange) =>
  approval !== undefined && approval !== env.approved;

/** Add-ons have a card of their own. */
const ofServices = (env: Environment) => env.pendingChanges?.filter(({ service }) => service !== "addons") ?? [];

export const unapproved = (env: Environment) => ofServices(env).filter((change) => isUnapproved(env, change));

/** The code that would let the waiting changes go ahead. */
export const awaitedApproval = (env: Environment) => unapproved(env)[0]?.approval;

function titleOf(change: PendingChange): string {
  const { service, field } = change;
  if (field === "services") return `${dropsCache(change) ? "Removal" : "Addition"} of the ${service}`;
  if (field === "keptSnapshots") return "Removal of snapshots";
  if (field === "management") return `Import of the ${service}`;
  if (field.startsWith("parameters.")) return `PostgreSQL's ${field.slice("parameters.".length)}`;
  if (service === "database" && field === "replicas") return "Read replicas";
  return `${capitalize(service)} ${humanize(field).replace(/^./, (first) => first.toLowerCase())}`;
}

function impactOf({ impact = "none", service, field }: PendingChange): string {
  if (field === "keptSnapshots") return ". It cannot be undone";
  return {
    none: "",
    restart: `. It restarts the ${service}`,
    irreversible: ". It cannot be undone",
    losesData: `. It erases all that the ${service} holds`,
  }[impact];
}

function Values({ change: { field, from, to } }: { change: PendingChange }) {
  if (["services", "password", "management"].includes(field)) return null;
  return field === "eviction" ? (
    <Change before={whenFull(from)} after={whenFull(to)} />
  ) : (
    <Change before={from} after={to} />
  );
}

export function Pending({ env, onApprove }: { env: Environment; onApprove: () => void }) {
  if (ofServices(env).length === 0) return null;
  const approve = awaitedApproval(env) && (
    <Button small tone="primary" onClick={onApprove}>
      Review and approve
    </Button>
  );

  function timing(change: PendingChange): string {
    if (change.window) return `Waits for the maintenance window, ${change.window} UTC`;
    if (isUnapproved(env, change))
      return env.management ? "Waits for an administrator's approval" : "Waits for your approval";
    return ["password", "source"].includes(change.field) ? "Under way" : "Requested from the cloud";
  }

  return (
    <Card title="Pending changes" action={approve}>
      <ul className="rows">
        {ofServices(env).map((change) => (
          <li key={`${change.service} ${change.field}`}>
            <div>
              <strong>{titleOf(change)}</strong>
              <small>
                {timing(change)}
                {impactOf(change)}
              </small>
            </div>
            <Values change={change} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
