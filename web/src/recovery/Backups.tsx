import { Description, Field, Input as TextInput, Label } from "@headlessui/react";
import { Camera, History } from "lucide-react";
import { useState } from "react";
import { canRestore, useCatalog } from "../api/catalog";
import { api } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Environment } from "../api/types";
import { Input } from "../form/Input";
import { moment } from "../format";
import { openCreated } from "../live/awaited";
import { ChangeDialog } from "../plan/ChangeDialog";
import { useChange, useUpdate } from "../plan/useChange";
import { Button } from "../ui/Button";
import { Failure } from "../ui/Notice";
import { Card } from "../ui/Page";
import { Time } from "../ui/Time";
import { localTime, textField, utcTime } from "./fields";

interface Props {
  env: Environment;
  onClose: () => void;
}

export function Backups({
  env,
  onRestore,
  onSnapshot,
}: {
  env: Environment;
  onRestore: () => void;
  onSnapshot: () => void;
}) {
  const restorable = canRestore(useCatalog().data);
  if (!env.database?.id && !env.databaseFrom) return null;
  const actions = (
    <div className="actions">
      {!env.databaseFrom && (
        <Button small icon={Camera} onClick={onSnapshot}>
          Take a snapshot
        </Button>
      )}
      {restorable && (
        <Button small icon={History} onClick={onRestore}>
          Restore
        </Button>
      )}
    </div>
  );
  return (
    <Card title="Backups" action={actions}>
      {env.snapshots && (
        <ul className="rows">
          {env.snapshots.map(({ label, state, takenAt }) => (
            <li key={label}>
              <div>
                <strong>{label}</strong>
                <small>{state === "Available" && takenAt ? <Time at={takenAt} /> : state}</small>
              </div>
            </li>
          ))}
        </ul>
      )}
      <p className="card-note">
        {restorable
          ? "Restoring makes a copy, which you can look at before you swap it in."
          : "With claims, only your platform team can restore, in the cloud."}
      </p>
    </Card>
  );
}

export function TakeSnapshot({ env, onClose }: Props) {
  const [typed, setTyped] = useState("");
  const [labels] = useState(env.parameters.snapshots ?? []);
  const label = typed.trim();
  const taken = labels.includes(label);
  const listed = (env.parameters.snapshots ?? []).filter((other) => other !== label);
  const change = useUpdate(env, label && !taken ? { snapshots: [...listed, label] } : null);
  return (
    <ChangeDialog
      title={`Take a snapshot of ${env.name}`}
      description="The database goes on serving meanwhile."
      change={change}
      confirm="Take snapshot"
      done={`Taking the snapshot ${label}.`}
      placeholder="Give it a label to see the plan."
      inputs={
        <Input
          field={textField("Label", "Lower-case letters, digits and hyphens, such as before-v2.")}
          value={typed}
          error={taken ? "There is a snapshot with that label, and one is never taken again." : undefined}
          onChange={setTyped}
        />
      }
      onClose={onClose}
    />
  );
}

const aMoment = "(time)";

export function Restore({ env, onClose }: Props) {
  const backups = useQuery("backups", (signal) => api.backups(env, signal));
  const { earliest, snapshots = [], notes = [] } = backups.data ?? {};
  const choices = [
    ...(earliest ? [{ value: aMoment, label: "A moment", details: [`From ${moment(Date.parse(earliest))}`] }] : []),
    ...snapshots.flatMap(({ label, state, takenAt = "" }) =>
      state === "Available" ? { value: label, label, details: [moment(Date.parse(takenAt))] } : [],
    ),
  ];
  const [chosen, setChosen] = useState<string>();
  const [local, setLocal] = useState("");
  const source = chosen ?? choices[0]?.value;
  const time = utcTime(local);
  const request = source === aMoment ? time && { time } : source && { snapshot: source };
  const change = useChange(env, request ? { action: "restore", ...request } : null, async (plan) => {
    if (request) openCreated(await api.restore(env, request, plan));
  });
  return (
    <ChangeDialog
      title={`Restore ${env.name}`}
      description="This makes a copy beside it. Its applications notice nothing until you swap the copy in."
      change={change}
      confirm="Make the copy"
      done="Making the copy."
      placeholder={backups.data && !source ? "There is nothing to restore from yet." : "Choose what to go back to."}
      inputs={
        <div className="fields">
          <Failure problem={backups.problem} onRetry={backups.reload} />
          {source && <Input field={{ ...textField("Go back to", ""), choices }} value={source} onChange={setChosen} />}
          {source === aMoment && (
            <Field className="field">
              <Label className="label">Time</Label>
              <TextInput
                className="input"
                type="datetime-local"
                step={1}
                min={localTime(Date.parse(earliest ?? ""))}
                value={local}
                onChange={(event) => setLocal(event.target.value)}
              />
              <Description className="hint">
                In your own time zone. The last few minutes may not be ready yet.
              </Description>
            </Field>
          )}
          {notes.map((note) => (
            <p key={note} className="hint">
              {note}
            </p>
          ))}
        </div>
      }
      onClose={onClose}
    />
  );
}
