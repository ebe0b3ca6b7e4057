import { session } from "../api/session";
import type { Environment } from "../api/types";
import { createKeptStore, useStore } from "../store";

/** What a browser remembers of an environment that was deleted before the cluster kept records. */
export interface FinalSnapshot extends Pick<
  Environment,
  "namespace" | "name" | "uid" | "provider" | "target" | "parameters"
> {
  snapshot: string;
  deletedAt: string;
  user?: string;
}

const kept = createKeptStore<FinalSnapshot[]>("localStorage", "appenv.snapshots", []);

export const forgetSnapshot = (one: FinalSnapshot) => kept.set(kept.get().filter((other) => other !== one));

/** The signed-in user's, newest first. */
export const useFinalSnapshots = () => useStore(kept).filter(({ user }) => user === session.get()?.user);
