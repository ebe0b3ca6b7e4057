import { navigate } from "wouter/use-browser-location";
import { pathOf } from "../api/client";
import type { Address, Created } from "../api/types";
import { createStore } from "../store";
import { keyOf } from "./fleet";

/** The key of an environment that was just created, and that the stream may not have brought yet. */
export const awaited = createStore<string | undefined>(undefined);

let giveUp: number | undefined;

export function awaitEnvironment(address: Address) {
  awaited.set(keyOf(address));
  clearTimeout(giveUp);
  giveUp = window.setTimeout(() => awaited.set(undefined), 15_000);
}

export function openCreated({ namespace, resourceName: name }: Created) {
  awaitEnvironment({ namespace, name });
  navigate(pathOf({ namespace, name }));
}
