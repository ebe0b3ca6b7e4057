import {
  CircleCheck,
  CircleDashed,
  CircleX,
  Hourglass,
  LoaderCircle,
  TriangleAlert,
  Undo2,
  type LucideIcon,
} from "lucide-react";
import type { Addon, Phase, ResourceState, Rollout, RolloutWave } from "../api/types";

type Named = Phase | ResourceState | Addon["state"] | Rollout["phase"] | RolloutWave["state"];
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
  Moving: ["busy", LoaderCircle],
  Soaking: ["busy", Hourglass],
  Done: ["good", CircleCheck],
  Withdrawn: ["warn", Undo2],
  AwaitingApproval: ["warn", Hourglass],
  AwaitingPromotion: ["good", Hourglass],
  Halting: ["bad", Undo2],
  Halted: ["bad", CircleX],
  Aborting: ["warn", Undo2],
  Aborted: ["idle", Undo2],
  Completed: ["good", CircleCheck],
};

const lookOf = (state: string): [Tone, LucideIcon] => looks[state] ?? ["idle", CircleDashed];

export const toneOf = (state: Named) => lookOf(state)[0];

export function State({ state, plain }: { state: Named; plain?: boolean }) {
  const [tone, Icon] = lookOf(state);
  return (
    <span className={plain ? "state" : "state pill"} data-tone={tone}>
      <Icon className={Icon === LoaderCircle ? "spin" : undefined} />
      {state.replace(/\B[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)}
    </span>
  );
}
