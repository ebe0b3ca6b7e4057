import { expect, test } from "vitest";
import type { Environment, Phase } from "../api/types";
import { noFleet, phaseNews, reduce, type Fleet } from "./fleet";

const env = (name: string, phase: Phase = "Ready", namespace = "payments"): Environment => ({
  namespace,
  name,
  phase,
  team: namespace,
  parameters: { team: namespace },
  protected: false,
  resources: [],
});
const fleetOf = (...environments: Environment[]) => reduce(noFleet, [{ type: "snapshot", environments }]);
const contents = (fleet: Fleet) => [...(fleet.environments?.values() ?? [])];

test("an empty snapshot is not the same as none", () => {
  expect(reduce(noFleet, [{ type: "closed" }]).environments).toBeUndefined();
  expect(reduce(noFleet, [{ type: "snapshot" }])).toEqual({
    environments: new Map(),
    removed: new Map(),
    link: "live",
  });
});

test("events apply in order, and namesakes in other namespaces are left alone", () => {
  const namesake = env("shop", "Ready", "search");
  const before = fleetOf(env("shop"), namesake);
  const after = reduce(before, [
    { type: "changed", environment: env("shop", "Deleting") },
    { type: "removed", namespace: "payments", name: "shop" },
    { type: "changed", environment: env("shop", "Provisioning") },
  ]);
  expect(contents(after)).toEqual([namesake, env("shop", "Provisioning")]);
  expect(contents(after)[0]).toBe(namesake);
  expect(contents(before)).toEqual([env("shop"), namesake]);
});

test("a lost connection keeps what is known until a snapshot replaces it", () => {
  const lost = reduce(fleetOf(env("shop"), env("cart")), [{ type: "closed" }]);
  expect(lost.link).toBe("reconnecting");
  expect(contents(lost)).toHaveLength(2);
  expect(reduce(lost, [{ type: "snapshot", environments: [env("cart", "Degraded")] }])).toEqual(
    fleetOf(env("cart", "Degraded")),
  );
});

test("only an environment that was seen to go counts as removed, until a namesake comes", () => {
  const gone = reduce(fleetOf(env("shop"), env("cart")), [
    { type: "removed", namespace: "payments", name: "shop" },
    { type: "snapshot" },
  ]);
  expect([...gone.removed.keys()]).toEqual(["payments/shop"]);
  expect([...reduce(gone, [{ type: "changed", environment: env("shop") }]).removed]).toEqual([]);
});

test("the server says when it loses and regains the cluster", () => {
  const cutOff = reduce(fleetOf(), [{ type: "status", live: false }]);
  expect(cutOff.link).toBe("cutOff");
  expect(reduce(cutOff, [{ type: "status", live: true }]).link).toBe("live");
});

test("only changes of phase are announced, and many are counted", () => {
  expect(phaseNews(noFleet, fleetOf(env("shop")))).toBe("");
  expect(phaseNews(fleetOf(env("shop")), fleetOf({ ...env("shop"), message: "Other" }))).toBe("");
  expect(phaseNews(fleetOf(env("shop", "Provisioning"), env("cart")), fleetOf(env("shop")))).toBe(
    "shop is Ready. cart is gone.",
  );
  expect(phaseNews(fleetOf(), fleetOf(env("a"), env("b"), env("c"), env("d")))).toBe("4 environments changed phase.");
});

test("the last state is kept, though it comes together with the removal", () => {
  const released: Environment = { ...env("shop"), management: "Released" };
  const gone = reduce(fleetOf(env("shop")), [
    { type: "changed", environment: released },
    { type: "removed", namespace: "payments", name: "shop" },
  ]);
  expect(gone.removed.get("payments/shop")).toBe(released);
});
