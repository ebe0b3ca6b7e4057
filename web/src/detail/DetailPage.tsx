import { CopyPlus, Link2, SlidersHorizontal, Trash2, Unlink } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { Addons } from "../addons/Addons";
import { canRestore, useCatalog } from "../api/catalog";
import { pathOf } from "../api/client";
import type { Address, Environment } from "../api/types";
import { awaited } from "../live/awaited";
import { keyOf } from "../live/fleet";
import { fleet } from "../live/stream";
import { Backups } from "../recovery/Backups";
import { Lending } from "../recovery/Swap";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Copy } from "../ui/Copy";
import { Message } from "../ui/Message";
import { Failure, Notice } from "../ui/Notice";
import { Breadcrumbs, Heading, Loading } from "../ui/Page";
import { State } from "../ui/State";
import { plain } from "../wording";
import { Deleted, NotFound } from "./Absent";
import { Connection } from "./Connection";
import { Dialogs, resumedIntent } from "./Dialogs";
import { History } from "./History";
import { Pending } from "./Pending";
import { Sidebar } from "./Sidebar";
import { secretKey, Topology } from "./Topology";

export function DetailPage({ address }: { address: Address }) {
  const { environments, removed } = useStore(fleet);
  const justCreated = useStore(awaited) === keyOf(address);
  const env = environments?.get(keyOf(address));

  const [last, setLast] = useState(env);
  if (env && env !== last) setLast(env);

  // The key keeps a namesake from inheriting revealed values or an open dialog.
  if (env) return <Detail key={env.uid} env={env} />;
  if (last && removed.has(keyOf(address))) return <Deleted env={removed.get(keyOf(address)) ?? last} />;
  return !environments || (justCreated && !last) ? <Loading /> : <NotFound address={address} />;
}

function Detail({ env }: { env: Environment }) {
  const catalog = useCatalog();
  const [intent, setIntent] = useState(() => resumedIntent(env));
  const deleting = env.phase === "Deleting";
  const stuck = deleting && env.resources.some((resource) => resource.state === "Error");
  const troubled = env.phase === "Degraded" || env.phase === "Failed" || stuck;

  return (
    <>
      <Breadcrumbs trail={[{ label: `${env.namespace} / ${env.name}` }]} />
      <div className="page-head">
        <div>
          <div className="title">
            <Heading>{env.name}</Heading>
            <State state={env.phase} />
          </div>
          {!troubled && <p className="muted">{plain(env.message ?? "", env.resources)}</p>}
        </div>
        <div className="actions">
          <Copy icon={Link2} text={location.origin + pathOf(env)} what="the link" />
          {!deleting && (
            <>
              <Button icon={Trash2} onClick={() => setIntent({ to: "delete" })}>
                Delete
              </Button>
              {canRestore(catalog.data) && catalog.data?.administrator && (
                <Button icon={Unlink} onClick={() => setIntent({ to: "release" })}>
                  Release
                </Button>
              )}
              {canRestore(catalog.data) && env.database?.id && (
                <Link className="button" href={`${pathOf(env)}/clone`}>
                  <CopyPlus />
                  Clone
                </Link>
              )}
              <Button
                tone="primary"
                icon={SlidersHorizontal}
                disabled={!catalog.data}
                onClick={() => setIntent({ to: "edit" })}
              >
                Edit
              </Button>
            </>
          )}
        </div>
      </div>
      <div className="stack loose">
        <Failure problem={catalog.problem} onRetry={catalog.reload} />
        {troubled && (
          <Notice tone={env.phase === "Failed" ? "bad" : "warn"} title={troubleWith(env)}>
            <Message text={env.message ?? ""} resources={env.resources} />
          </Notice>
        )}
        {!deleting && <Lending env={env} />}
        <div className="columns">
          <div className="stack loose">
            {!deleting && <Pending env={env} onApprove={() => setIntent({ to: "approve" })} />}
            <Topology env={env} />
            <Addons
              env={env}
              onEdit={
                catalog.data?.clouds.some((cloud) => cloud.addons)
                  ? () => setIntent({ to: "edit", focus: "addons" })
                  : undefined
              }
              onApprove={(name) => setIntent({ to: "approveAddon", name })}
            />
            {!deleting && <Connection key={secretVersion(env)} env={env} />}
            {!deleting && (
              <Backups
                env={env}
                onRestore={() => setIntent({ to: "restore" })}
                onSnapshot={() => setIntent({ to: "snapshot" })}
              />
            )}
            {!deleting && <History env={env} onRollBack={(revision) => setIntent({ to: "rollBack", revision })} />}
          </div>
          <Sidebar
            env={env}
            onExtend={() => setIntent({ to: "extend" })}
            onRotate={() => setIntent({ to: "rotate" })}
          />
        </div>
      </div>
      {intent && !deleting && <Dialogs env={env} intent={intent} onIntent={setIntent} />}
    </>
  );
}

/** Changes when the Secret's values do, so that outdated ones are hidden again. */
function secretVersion({ dbEndpoint, cacheEndpoint, database, resources, credentials }: Environment): string {
  return [
    credentials?.state,
    credentials?.rotatedAt,
    dbEndpoint,
    cacheEndpoint,
    database?.readHosts,
    resources.find(({ key }) => key === secretKey)?.state,
  ].join();
}

function troubleWith(env: Environment): string {
  if (env.phase === "Deleting") return "The deletion is held up";
  if (env.refused) return "Refused: nothing changes until this is put right";
  return env.phase === "Failed" ? "This environment has not come up" : "This environment needs attention";
}
