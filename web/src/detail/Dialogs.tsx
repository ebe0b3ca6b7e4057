import { Field, Input as TextInput, Label } from "@headlessui/react";
import { useState } from "react";
import { ApproveAddon } from "../addons/Addons";
import { useCatalog } from "../api/catalog";
import { api } from "../api/client";
import type { Environment } from "../api/types";
import { hasDraft } from "../form/draft";
import type { Field as FormField, Values } from "../form/fields";
import { Input } from "../form/Input";
import { inWords, moment } from "../format";
import { ChangeDialog } from "../plan/ChangeDialog";
import { useChange, useUpdate } from "../plan/useChange";
import { Restore, TakeSnapshot } from "../recovery/Backups";
import { Rotate } from "../recovery/Passwords";
import { dropsCache, servicesOf } from "../services";
import { Button } from "../ui/Button";
import { Edit, editOf } from "./Edit";
import { awaitedApproval, unapproved } from "./Pending";
import { expiryOf, extendTtl } from "./ttl";

/** What the user has set out to do. */
type Intent =
  | { to: "edit"; preset?: Values; focus?: string }
  | { to: "approveAddon"; name: string }
  | { to: "extend" }
  | { to: "approve" }
  | { to: "dropCache" }
  | { to: "rollBack"; revision: number }
  | { to: "rotate" }
  | { to: "snapshot" }
  | { to: "restore" }
  | { to: "release" }
  | { to: "delete" };

/** An edit that a reload or a new sign-in interrupted opens again. */
export const resumedIntent = (env: Environment): Intent | undefined =>
  hasDraft(editOf(env)) ? { to: "edit" } : undefined;

interface Props {
  env: Environment;
  onClose: () => void;
}

export function Dialogs({
  env,
  intent,
  onIntent,
}: {
  env: Environment;
  intent: Intent;
  onIntent: (next?: Intent) => void;
}) {
  const catalog = useCatalog().data;
  const props = { env, onClose: () => onIntent() };
  switch (intent.to) {
    case "edit":
      return (
        catalog && (
          <Edit
            {...props}
            catalog={catalog}
            preset={intent.preset}
            focus={intent.focus}
            onCacheDropped={() => onIntent({ to: "dropCache" })}
          />
        )
      );
    case "extend":
      return <Extend {...props} />;
    case "approve":
      return <Approve {...props} />;
    case "approveAddon":
      return <ApproveAddon {...props} name={intent.name} />;
    case "dropCache":
      // There is nothing to approve until the function has seen the edit.
      return unapproved(env).some(dropsCache) && <Approve {...props} />;
    case "rollBack":
      return <RollBack {...props} revision={intent.revision} />;
    case "rotate":
      return <Rotate {...props} />;
    case "snapshot":
      return <TakeSnapshot {...props} />;
    case "restore":
      return <Restore {...props} />;
    case "release":
      return <Release {...props} />;
    case "delete":
      return (
        <Delete {...props} onUnprotect={() => onIntent({ to: "edit", preset: { deletionProtection: "false" } })} />
      );
  }
}

const extension: FormField = {
  path: "by",
  label: "Extend by",
  hint: "",
  schema: {},
  required: true,
  choices: [
    { value: "1h", label: "1 hour" },
    { value: "1d", label: "1 day" },
    { value: "7d", label: "7 days" },
    { value: "30d", label: "30 days" },
    { value: "ever", label: "For ever" },
  ],
};

function Extend({ env, onClose }: Props) {
  const [by, setBy] = useState("1d");
  const [now] = useState(Date.now);
  const createdAt = Date.parse(env.createdAt ?? "");
  const current = env.parameters.ttl;
  const [base, setBase] = useState(current);
  const ttl = by === "ever" ? null : current && extendTtl(base ?? current, by, createdAt, now);
  const patch: Record<string, unknown> = { ttl };
  const change = useUpdate(env, ttl === undefined ? null : patch);
  // It adds to someone else's extension, but not to what may be its own.
  if (base !== current && !change.busy && !change.unanswered) setBase(current);
  const hint =
    env.protected && ttl
      ? "It does not expire while it is protected."
      : ttl
        ? `It will expire on ${moment(expiryOf(ttl, createdAt))}.`
        : "Once removed, an expiry cannot be set again.";

  return (
    <ChangeDialog
      title={`Extend ${env.name}`}
      description="The time to live counts from creation, and cannot be shortened again."
      change={change}
      confirm={by === "ever" ? "Remove expiry" : "Extend"}
      done={by === "ever" ? "The expiry was removed." : "The expiry was extended."}
      placeholder={current ? "No time to live is that long. Remove the expiry instead." : "It no longer expires."}
      inputs={<Input field={{ ...extension, hint }} value={by} onChange={setBy} />}
      onClose={onClose}
    />
  );
}

function Approve({ env, onClose }: Props) {
  const code = awaitedApproval(env);
  const dropping = unapproved(env).some(dropsCache);
  return (
    <ChangeDialog
      danger={dropping}
      title="Approve pending changes"
      description={
        dropping
          ? "The cache and its data stay until you approve this. To keep them, cancel and tick the cache again in Edit."
          : "Nothing of this happens until you approve it."
      }
      change={useUpdate(env, code ? { approve: code } : null)}
      placeholder="Nothing waits for approval any more."
      confirm={dropping ? "Approve and erase the cache" : "Approve"}
      done="The changes were approved."
      onClose={onClose}
    />
  );
}

function RollBack({ env, revision, onClose }: Props & { revision: number }) {
  const change = useChange(env, { action: "rollback", revision }, (plan) => api.rollback(env, revision, plan));
  const kept = servicesOf(env).includes("database")
    ? "The database keeps what it holds now, and the expiry stays as it is."
    : "The expiry stays as it is.";
  return (
    <ChangeDialog
      title={`Roll back to revision ${revision}`}
      description={`This restores parameters, not data. ${kept}`}
      change={change}
      confirm="Roll back"
      done={`Returning to the parameters of revision ${revision}.`}
      blocked={change.plan?.action === "unchanged"}
      onClose={onClose}
    />
  );
}

function Release({ env, onClose }: Props) {
  return (
    <ChangeDialog
      danger
      title={`Release ${env.name}`}
      description="appenv stops managing it. An administrator can import it again."
      change={useChange(env, { action: "release" }, (plan) => api.release(env, plan))}
      confirm="Release environment"
      done={`${env.name} was released.`}
      onClose={onClose}
    />
  );
}

function Delete({ env, onClose, onUnprotect }: Props & { onUnprotect: () => void }) {
  const [typed, setTyped] = useState("");
  const change = useChange(env, { action: "delete" }, (plan) => api.delete(env, plan));
  return (
    <ChangeDialog
      danger
      title={`Delete ${env.name}`}
      description={
        env.management
          ? "Nothing changes in the cloud."
          : `Applications that use it lose their ${inWords(servicesOf(env))}.`
      }
      change={change}
      confirm="Delete environment"
      done={`Deleting ${env.name}.`}
      blocked={typed.trim() !== env.name}
      onClose={onClose}
    >
      {!env.protected ? (
        <Field className="field">
          <Label className="label">
            Type <code>{env.name}</code> to confirm
          </Label>
          <TextInput
            className="input"
            data-autofocus
            autoComplete="off"
            autoCapitalize="none"
            spellCheck={false}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </Field>
      ) : env.parameters.deletionProtection === false ? (
        <p className="muted">Protection is being turned off. This plan follows once the cloud has done so.</p>
      ) : (
        <Button onClick={onUnprotect}>Plan turning protection off</Button>
      )}
    </ChangeDialog>
  );
}
