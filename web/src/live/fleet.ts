import type { Address, Environment, StreamEvent } from "../api/types";

/** How current the fleet is. With `cutOff`, the server answers but has lost the cluster. With `polling`, only the stream fails. */
export type Link = "connecting" | "live" | "polling" | "cutOff" | "reconnecting";

export interface Fleet {
  /** Undefined until the first snapshot. */
  environments?: ReadonlyMap<string, Environment>;
  /** Those seen to go, as they last were, which no page may have shown. One that a snapshot leaves out may only be out of view. */
  removed: ReadonlyMap<string, Environment | undefined>;
  link: Link;
}

export type FleetEvent = StreamEvent | { type: "closed" } | { type: "polled"; environments: Environment[] };

export const noFleet: Fleet = { removed: new Map(), link: "connecting" };

export const keyOf = ({ namespace, name }: Partial<Address>) => [namespace, name].join("/");

/** Applies events in order. Environments that did not change keep their identity. */
export function reduce(fleet: Fleet, events: FleetEvent[]): Fleet {
  let environments = fleet.environments && new Map(fleet.environments);
  const removed = new Map(fleet.removed);
  let link = fleet.link;
  for (const event of events) {
    switch (event.type) {
      case "snapshot":
      case "polled":
        environments = new Map(event.environments?.map((env) => [keyOf(env), env]));
        link = event.type === "polled" ? "polling" : "live";
        break;
      case "changed":
        if (event.environment) environments?.set(keyOf(event.environment), event.environment);
        break;
      case "removed":
        removed.set(keyOf(event), environments?.get(keyOf(event)));
        environments?.delete(keyOf(event));
        break;
      case "status":
        link = event.live ? "live" : "cutOff";
        break;
      case "closed":
        link = "reconnecting";
    }
  }
  for (const key of removed.keys()) {
    if (environments?.has(key)) removed.delete(key);
  }
  return { environments, removed, link };
}

const mostToAnnounce = 3;

/** Says which phases changed, for a screen reader. Empty if none did. */
export function phaseNews({ environments: before }: Fleet, { environments: after }: Fleet): string {
  if (!before || !after) return "";
  const news: string[] = [];
  for (const [key, env] of after) {
    if (before.get(key)?.phase !== env.phase) news.push(`${env.name} is ${env.phase}.`);
  }
  for (const [key, env] of before) {
    if (!after.has(key)) news.push(`${env.name} is gone.`);
  }
  return news.length > mostToAnnounce ? `${news.length} environments changed phase.` : news.join(" ");
}
