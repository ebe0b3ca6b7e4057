import { KeyRound } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import type { Environment } from "../api/types";
import { Input } from "../form/Input";
import { ChangeDialog } from "../plan/ChangeDialog";
import { useChange } from "../plan/useChange";
import { Button } from "../ui/Button";
import { Facts } from "../ui/Facts";
import { Card } from "../ui/Page";
import { Time } from "../ui/Time";
import { textField } from "./fields";

const states = { Rotating: "Under way", Failed: "Failing; the published ones still work", Rotated: undefined };

export function Passwords({ env, onRotate }: { env: Environment; onRotate: () => void }) {
  if (!["Ready", "Updating", "Degraded"].includes(env.phase) || env.management) return null;
  const { state, rotatedAt, revokedAt, dueAt } = env.credentials ?? {};
  const rotate = (
    <Button small icon={KeyRound} onClick={onRotate}>
      Rotate
    </Button>
  );
  const facts = {
    Rotation: state && states[state],
    "Last rotated": rotatedAt ? <Time at={rotatedAt} /> : "Never",
    "Earlier ones revoked": revokedAt && <Time at={revokedAt} />,
    "Next due": dueAt && <Time at={dueAt} />,
  };
  return (
    <Card title="Passwords" action={rotate}>
      <Facts padded facts={facts} />
    </Card>
  );
}

const reason = {
  ...textField("The present passwords", ""),
  choices: [
    { value: "rotate", label: "Keep working", details: ["Until the rotation after"] },
    { value: "revoke", label: "Are revoked", details: ["After a leak"] },
  ],
};

export function Rotate({ env, onClose }: { env: Environment; onClose: () => void }) {
  const [choice, setChoice] = useState("rotate");
  const revoke = choice === "revoke";
  const change = useChange(env, { action: revoke ? "revoke" : "rotate" }, (plan) => api.rotate(env, revoke, plan));
  return (
    <ChangeDialog
      danger={revoke}
      title={`Rotate the passwords of ${env.name}`}
      description="A new password is published only once it has been seen to work."
      change={change}
      confirm={revoke ? "Rotate and revoke" : "Rotate passwords"}
      done="The rotation has begun."
      inputs={<Input field={reason} value={choice} onChange={setChoice} />}
      onClose={onClose}
    />
  );
}
