import { ArchiveRestore, Trash2 } from "lucide-react";
import { useState } from "react";
import { canRestore, useCatalog } from "../api/catalog";
import { api } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Address, Deleted } from "../api/types";
import type { Choice } from "../form/fields";
import { Input } from "../form/Input";
import { cloudName, moment } from "../format";
import { openCreated } from "../live/awaited";
import { keyOf } from "../live/fleet";
import { fleet } from "../live/stream";
import { ChangeDialog } from "../plan/ChangeDialog";
import { useChange } from "../plan/useChange";
import { asksFor } from "../services";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Failure } from "../ui/Notice";
import { Breadcrumbs, Card, Empty, Heading, Loading } from "../ui/Page";
import { Time } from "../ui/Time";
import { textField } from "./fields";

/** Loads them again whenever an environment goes. */
function useDeleted() {
  const { removed } = useStore(fleet);
  return useQuery([...removed.keys()].join(), api.deleted);
}

export function DeletedPage() {
  const { data, problem, reload } = useDeleted();
  return (
    <>
      <Breadcrumbs trail={[{ label: "Deleted" }]} />
      <div className="page-head">
        <div>
          <Heading>Deleted environments</Heading>
          <p className="muted">Each comes back with its parameters, and with its data if it left a snapshot.</p>
        </div>
      </div>
      <Failure problem={problem} onRetry={reload} />
      {!data && !problem && <Loading />}
      {data?.items.length === 0 && (
        <div className="card">
          <Empty icon={Trash2}>
            <h2>Nothing has been deleted</h2>
          </Empty>
        </div>
      )}
      <Records of={data?.items ?? []} />
    </>
  );
}

export function Namesakes({ of }: { of: Address }) {
  const records = useDeleted().data?.items.filter((record) => keyOf(record) === keyOf(of)) ?? [];
  return (
    <div className="snapshots">
      <Records of={records} />
    </div>
  );
}

function Records({ of }: { of: Deleted[] }) {
  const [chosen, setChosen] = useState<Deleted>();
  if (of.length === 0) return null;
  return (
    <Card title="Deleted">
      <ul className="rows">
        {of.map((record) => (
          <li key={record.uid}>
            <div>
              <strong>{record.name}</strong>{" "}
              <span className="muted">
                in {record.namespace}, deleted <Time at={record.deletedAt} />
                {record.deletedBy && ` by ${record.deletedBy}`}
              </span>
              <small>{whatIsLeft(record)}</small>
            </div>
            <Button
              small
              icon={ArchiveRestore}
              aria-label={`Undelete ${record.name}`}
              onClick={() => setChosen(record)}
            >
              Undelete
            </Button>
          </li>
        ))}
      </ul>
      {chosen && <Undelete record={chosen} onClose={() => setChosen(undefined)} />}
    </Card>
  );
}

function whatIsLeft({ finalSnapshot, finalBackupDays, parameters, provider = "" }: Deleted) {
  if (finalSnapshot) return <code>{finalSnapshot}</code>;
  if (finalBackupDays)
    return `${cloudName(provider)} keeps a backup for ${finalBackupDays} days, which your platform team can restore`;
  return asksFor(parameters, "database") ? "It left no final snapshot" : "It had no database";
}

const empty = "(empty)";

function sourcesOf({ finalSnapshot, deletedAt, snapshots = [] }: Deleted): Choice[] {
  return [{ label: "Final snapshot", name: finalSnapshot, takenAt: deletedAt }, ...snapshots].flatMap(
    ({ label, name, takenAt }) =>
      name ? { value: name, label, details: takenAt ? [moment(Date.parse(takenAt))] : [] } : [],
  );
}

function Undelete({ record, onClose }: { record: Deleted; onClose: () => void }) {
  const sources = canRestore(useCatalog().data) ? sourcesOf(record) : [];
  const [source, setSource] = useState(sources[0]?.value ?? empty);
  const [name, setName] = useState(record.name);
  const address = { namespace: record.namespace, name: record.name };
  const request = {
    uid: record.uid,
    into: name.trim(),
    ...(source === empty ? { empty: true } : { snapshot: source }),
  };
  const change = useChange(address, { action: "undelete", ...request }, async (plan) => {
    openCreated(await api.undelete(address, request, plan));
  });
  const choices = [...sources, { value: empty, label: "Nothing", details: ["An empty database"] }];
  return (
    <ChangeDialog
      title={`Undelete ${record.name}`}
      description="It gets its parameters back, with new passwords."
      change={change}
      confirm="Undelete"
      done={`Bringing back ${record.name}.`}
      inputs={
        <div className="fields">
          <Input field={textField("Name", "")} value={name} onChange={setName} />
          {asksFor(record.parameters, "database") && (
            <Input field={{ ...textField("Start from", ""), choices }} value={source} onChange={setSource} />
          )}
        </div>
      }
      onClose={onClose}
    />
  );
}
