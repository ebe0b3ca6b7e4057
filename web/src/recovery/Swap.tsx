import { ArrowLeftRight } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { pathOf } from "../api/client";
import type { Environment } from "../api/types";
import { inWords } from "../format";
import { keyOf } from "../live/fleet";
import { fleet } from "../live/stream";
import { ChangeDialog } from "../plan/ChangeDialog";
import { useUpdate } from "../plan/useChange";
import { asksFor } from "../services";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Notice";

/** Says whose database an environment uses, or who uses its own, and offers the swap. */
export function Lending({ env }: { env: Environment }) {
  const { environments } = useStore(fleet);
  const [swap, setSwap] = useState<{ name: string; lender?: string }>();
  const neighbour = (name?: string) => environments?.get(keyOf({ namespace: env.namespace, name }));
  const borrowers = [...(environments?.values() ?? [])].filter(
    (other) => other.namespace === env.namespace && other.databaseFrom === env.name,
  );
  const source = !asksFor(env.parameters, "cache") && env.parameters.restoreFrom?.environment;
  // The copy of a borrowed database is named after the borrower.
  const original = source && (neighbour(/^(.+)-restored(-\d+)?$/.exec(env.name)?.[1]) ?? neighbour(source));
  const linkTo = (name: string) => <Link href={pathOf({ namespace: env.namespace, name })}>{name}</Link>;
  const offer = (label: string, wanted: typeof swap, disabled = false) => (
    <Button small icon={ArrowLeftRight} disabled={disabled} onClick={() => setSwap(wanted)}>
      {label}
    </Button>
  );
  const changing = neighbour(swap?.name);

  return (
    <>
      {env.databaseFrom && (
        <Notice tone="info" action={env.database?.id && offer("Swap back", { name: env.name })}>
          Its applications use the database of {linkTo(env.databaseFrom)}. {env.database?.id && "Its own is kept."}
        </Notice>
      )}
      {borrowers.length > 0 && (
        <Notice tone="info">
          Its database is used by {inWords(borrowers.map(({ name }) => name))}, so it cannot be deleted.
        </Notice>
      )}
      {original && original.name !== env.name && !borrowers.includes(original) && (
        <Notice
          tone="info"
          action={offer("Swap it in", { name: original.name, lender: env.name }, env.phase !== "Ready")}
        >
          This is a copy for {linkTo(original.name)}. Once it is ready, look at it with the connection values below.
        </Notice>
      )}
      {changing && <Swap env={changing} lender={swap?.lender} onClose={() => setSwap(undefined)} />}
    </>
  );
}

function Swap({ env, lender, onClose }: { env: Environment; lender?: string; onClose: () => void }) {
  const patch: Record<string, unknown> = { databaseFrom: lender ? { environment: lender } : null };
  return (
    <ChangeDialog
      title={lender ? `Swap ${lender} into ${env.name}` : `Swap ${env.name} back`}
      description="The connection Secret keeps its name, and both databases keep their data."
      change={useUpdate(env, patch)}
      confirm="Swap"
      done={`Swapping. Restart the applications of ${env.name} once it is ready.`}
      onClose={onClose}
    />
  );
}
