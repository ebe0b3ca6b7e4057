// Adds what the platform offers to the schema's fields. Unknown fields pass through.
import type { Catalog, Cloud, Environment, Parameters, Service, Target, Tier } from "../api/types";
import { count, humanize, showValue } from "../format";
import { asksFor, evictions, services } from "../services";
import { addonFields, isAddonField, offerAddon } from "./addons";
import { choiceOf, fieldsOf, listOf, unset, type Choice, type Field, type Values } from "./fields";
import { cloudOf, targetField, targetFor, targetNamed } from "./place";

/** Whether an environment with these parameters would be protected, which suspends its ttl. */
export function wouldProtect(catalog: Catalog, { provider, tier = "", deletionProtection }: Parameters): boolean {
  const tiers: Record<string, Tier> = cloudOf(catalog, provider as string | undefined)?.tiers ?? {};
  return deletionProtection ?? tiers[tier]?.deletionProtection ?? false;
}

/** Fields that are not listed come last, in the schema's order. */
const order = [
  ...["team", "dbSize", "cacheNodes", "tier", "target", "services", "cacheSize", "cacheEviction"],
  ...["dbVersion", "dbStorageGiB", "dbReplicas", "dbExtensions", "ttl"],
];
function rank(field: Field): number {
  if (order.includes(field.path)) return order.indexOf(field.path);
  return order.length + (isAddonField(field) ? 1 : field.group ? 2 : 0);
}

/** The chart gives every cloud the same catalogue. Where they differ, the first has its way. */
function allAddons({ clouds }: Catalog) {
  const all = clouds.flatMap((cloud) => cloud.addons ?? []);
  return all.filter((entry) => all.find(({ name }) => name === entry.name) === entry);
}

/** Every parameter, whether or not a form shows it. */
export const allFields = (catalog: Catalog) =>
  fieldsOf(catalog.schema)
    .flatMap((field) => (field.path === "addons" ? addonFields(allAddons(catalog)) : field))
    .map((field) => (field.path === "snapshots" ? { ...field, schema: { ...field.schema, format: "words" } } : field))
    .sort((a, b) => rank(a) - rank(b));

/** All that decides what a form offers. */
interface Situation {
  catalog: Catalog;
  values: Values;
  cloud?: Cloud;
  target?: Target;
  /** The tiers on offer, if not all of the cloud's. */
  tiers?: string[];
  /** Why the database cannot be unticked. */
  databaseStays?: string;
}

/** The parameters of a new environment. */
export function fieldsToCreate(catalog: Catalog, values: Values, databaseStays?: string): Field[] {
  const cloud = cloudOf(catalog, values.provider);
  const target = targetFor(cloud, values);
  return offered({ catalog, values, cloud, target, databaseStays }).flatMap((field) =>
    field.path === "target" ? (targetField(field, catalog, values) ?? []) : field,
  );
}

/** These can be set only at creation, so they are offered only where they are set. */
const setAtCreation = ["ttl", "restoreFrom"];

/** The parameters of an environment that exists, and so has its target for good. */
export function fieldsToEdit(catalog: Catalog, values: Values, env: Environment): Field[] {
  const live: Parameters = env.parameters;
  const cloud = cloudOf(catalog, env.provider);
  const target = targetNamed(cloud, env.target);
  const databaseStays = asksFor(live, "database") ? "Stays until the environment is deleted" : undefined;
  return offered({ catalog, values, cloud, target, tiers: target?.tiers, databaseStays }).filter(({ path, group }) => {
    const name = group?.path ?? path;
    return name !== "target" && name !== "importFrom" && (!setAtCreation.includes(name) || live[name] !== undefined);
  });
}

function serviceOf({ path }: Field): Service | undefined {
  if (/^(db[A-Z]|restoreFrom\.|databaseFrom\.|snapshots$)/.test(path)) return "database";
  return /^cache[A-Z]/.test(path) ? "cache" : undefined;
}

function offered(situation: Situation): Field[] {
  const on = listOf({ schema: { type: "array" }, implied: services }, situation.values.services ?? "");
  const { catalog, cloud, values } = situation;
  const allowed = catalog.teams.find(({ name }) => name.toLowerCase() === values.team?.trim().toLowerCase())?.addons;
  return allFields(catalog)
    .flatMap((field) => (isAddonField(field) ? (offerAddon(field, cloud?.addons ?? [], values, allowed) ?? []) : field))
    .filter((field) => {
      const service = serviceOf(field);
      return !service || on.includes(service);
    })
    .map((field) => ({ ...field, ...offerFor(field, situation) }))
    .filter(({ choices }) => choices?.length !== 0);
}

function offerFor(field: Field, situation: Situation): Partial<Field> {
  const { catalog, values, cloud, target } = situation;
  const offer = target ?? cloud;
  const tiers: Record<string, Tier> = cloud?.tiers ?? {};
  const sizes = (names: string[], about: Record<string, unknown>) => ({
    choices: names.map((name) => ({ ...choiceOf(name), details: describeSize(about[name]) })),
  });
  switch (field.path) {
    case "team":
      return { suggestions: [...new Set(catalog.teams.map((team) => team.name))] };
    case "services":
      return { implied: services, hint: "", choices: serviceChoices(situation.databaseStays) };
    case "dbSize":
      return offer?.dbSizeOrder.length ? sizes(offer.dbSizeOrder, offer.dbSizes) : {};
    case "cacheSize":
      return offer?.cacheSizeOrder.length ? sizes(offer.cacheSizeOrder, offer.cacheSizes) : {};
    case "tier":
      return {
        choices: field.choices
          ?.filter(({ value }) => situation.tiers?.includes(value) ?? true)
          .map((choice) => ({ ...choice, details: describeTier(tiers[choice.value]) })),
      };
    case "dbVersion":
      return { choices: offer && [unset, ...offer.dbVersions.map(asWritten)] };
    case "dbReplicas":
      return { choices: [{ value: "", label: "None" }, ...(field.choices ?? []).filter(({ value }) => Number(value))] };
    case "dbExtensions": {
      // One that is ticked stays in view after the platform stops offering it.
      const names = new Set([...(offer?.dbExtensions ?? []), ...listOf(field, values.dbExtensions ?? "")]);
      return { choices: [...names].map(asWritten) };
    }
    case "cacheEviction":
      return { hint: "What the cache does once its memory is full.", choices: field.choices?.map(evictionChoice) };
    case "rotateEvery":
      return { placeholder: "As the tier says" };
    case "snapshots":
      return { placeholder: "before-v2, before-v3" };
    case "ttl":
      return { placeholder: "Never expires" };
    default:
      return {};
  }
}

const asWritten = (value: string): Choice => ({ value, label: value });

function serviceChoices(databaseStays?: string): Choice[] {
  return [
    { ...choiceOf("database"), details: [databaseStays ?? "PostgreSQL"], locked: databaseStays !== undefined },
    { ...choiceOf("cache"), details: ["Redis-compatible"] },
  ];
}

function evictionChoice(choice: Choice): Choice {
  if (choice === unset) return { ...choice, details: ["As the cloud does"] };
  const words = evictions.find(({ value }) => value === choice.value);
  return words ? { ...choice, label: words.label, details: [words.detail] } : choice;
}

function describeSize(size: unknown): string[] {
  const settings = Object.entries(size ?? {}).sort(([a], [b]) => Number(a.endsWith("GiB")) - Number(b.endsWith("GiB")));
  return settings.map(([name, value]) => {
    if (name.endsWith("GiB")) return `${showValue(value)} GiB ${humanize(name.slice(0, -3)).toLowerCase()}`;
    // A class's name speaks for itself; a quantity does not.
    return /^\d/.test(showValue(value)) ? `${showValue(value)} ${name}` : showValue(value);
  });
}

function describeTier(tier?: Tier): string[] {
  if (!tier) return [];
  return [
    tier.highAvailability ? "With a standby" : "No standby",
    tier.backupDays ? `${count(tier.backupDays, "day")} of backups` : "No backups",
    ...(tier.deletionProtection ? ["Protected"] : []),
  ];
}
