import { CircleCheck, CircleDashed, CircleX, LoaderCircle, TriangleAlert, Undo2, type LucideIcon } from "lucide-react";
import type { Addon, Phase, ResourceState } from "../api/types";

type Named = Phase | ResourceState | Addon["state"];
type Tone = "good" | "busy" | "warn" | "bad" | "idle";

// Each state has a shape and a word as well as a colour.
const looks: Partial<Record<string, [Tone, LucideIcon]>> = {
  Ready: ["good", CircleCheck],
  Provisioning: ["busy", LoaderCircle],
  Creating: ["busy", LoaderCircle],
  Updating: ["busy", LoaderCircle],
  Degraded: ["warn", TriangleAlert],
  Unavailable: ["warn", TriangleAlert],
  Failed: ["bad", CircleX],
  Error: ["bad", CircleX],
  Deleting: ["idle", LoaderCircle],
  Running: ["busy", LoaderCircle],
  RolledBack: ["warn", Undo2],
  Removing: ["idle", LoaderCircle],
};

const lookOf = (state: string): [Tone, LucideIcon] => looks[state] ?? ["idle", CircleDashed];

export const toneOf = (state: Named) => lookOf(state)[0];

export function State({ state, plain }: { state: Named; plain?: boolean }) {
  const [tone, Icon] = lookOf(state);
  return (
    <span className={plain ? "state" : "state pill"} data-tone={tone}>
      <Icon className={Icon === LoaderCircle ? "spin" : undefined} />
      {state === "RolledBack" ? "Rolled back" : state}
    </span>
  );
}
