import { TimerReset } from "lucide-react";
import type { ReactNode } from "react";
import type { Environment, Service } from "../api/types";
import { cloudName, moment } from "../format";
import { Passwords } from "../recovery/Passwords";
import { cacheOf, databaseOf, servicesOf } from "../services";
import { Button } from "../ui/Button";
import { Facts } from "../ui/Facts";
import { Card } from "../ui/Page";
import { Price } from "../ui/Price";
import { Time, useNow } from "../ui/Time";

export function Sidebar({ env, onExtend, onRotate }: { env: Environment; onExtend: () => void; onRotate: () => void }) {
  const { tier, restoreFrom, importFrom } = env.parameters;
  const deleting = env.phase === "Deleting";
  const absence = (service: Service) =>
    env.parameters.services && (servicesOf(env).includes(service) ? "To be removed" : "None");
  const facts: Record<string, ReactNode> = {
    Team: env.team,
    Namespace: env.namespace,
    Cloud: env.provider && cloudName(env.provider),
    Target: env.target,
    Tier: tier,
    Channel: env.channel && "Canary, while a new version is rolled out",
    Database: databaseOf(env.parameters) ?? absence("database"),
    Cache: cacheOf(env.parameters) ?? absence("cache"),
    "Copy of": restoreFrom?.environment,
    "Imported from": importFrom?.database ?? importFrom?.cache,
    "Deletion protection": !deleting && (env.protected ? "On" : "Off"),
    "Last backup": env.database?.lastBackup && <Time at={env.database.lastBackup} />,
    Created: env.createdAt && <Time at={env.createdAt} />,
    "Deletion began": env.deletedAt && <Time at={env.deletedAt} />,
  };
  return (
    <div className="stack loose">
      {!deleting && env.parameters.ttl && <Expiry env={env} onExtend={onExtend} />}
      <Card title="Details">
        <Facts padded facts={facts} />
      </Card>
      <Passwords env={env} onRotate={onRotate} />
      {!deleting && env.revision && (
        <Card title={env.pendingChanges?.length ? "Estimated cost, after the changes" : "Estimated cost"}>
          <div className="padded">
            <Price cost={env.estimatedMonthlyCost} />
          </div>
        </Card>
      )}
    </div>
  );
}

function Expiry({ env, onExtend }: { env: Environment; onExtend: () => void }) {
  const now = useNow();
  const extend = (
    <Button small icon={TimerReset} onClick={onExtend}>
      Extend
    </Button>
  );
  return (
    <Card title="Expiry" action={extend}>
      <div className="padded stack tight">
        {env.expiresAt ? (
          <>
            <strong>
              {Date.parse(env.expiresAt) > now ? "Expires" : "Expired"} <Time at={env.expiresAt} />
            </strong>
            <p className="hint">
              {env.expiryHeld
                ? `It will not be deleted while ${env.expiryHeld}.`
                : `From ${moment(Date.parse(env.deletesAt ?? env.expiresAt))} it may be deleted, with no final snapshot.`}
            </p>
          </>
        ) : (
          <p className="muted">
            {env.protected ? "Suspended while the environment is protected. Otherwise it" : "It"} expires{" "}
            {env.parameters.ttl} after its creation.
          </p>
        )}
      </div>
    </Card>
  );
}
