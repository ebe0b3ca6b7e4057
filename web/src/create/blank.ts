import type { Catalog, Environment, Parameters } from "../api/types";
import { valuesOf, type Field, type Values } from "../form/fields";
import { allFields, fieldsToCreate } from "../form/offer";
import { cloudOf, placementFields } from "../form/place";
import { keyOf } from "../live/fleet";
import type { FinalSnapshot } from "../live/snapshots";

/** What a new environment's form starts from: nothing, an environment to clone, or a final snapshot. */
export interface Blank {
  /** Tells its draft from those of other forms. */
  id: string;
  /** The label of the button that sends it. */
  confirm: string;
  upFront: string[];
  /** Those that apply, and their choices, follow the values. */
  fields: (values: Values) => Field[];
  values: () => Values;
  /** Completes the request with what the form does not ask. */
  request: (parameters: Parameters) => Parameters;
}

export function blankFor(catalog: Catalog): Blank {
  const placement = placementFields(catalog);
  const onlyTeam = catalog.teams.length === 1 ? catalog.teams[0]?.name : undefined;
  return {
    id: "new",
    confirm: "Create environment",
    upFront: ["team", "dbSize", "cacheNodes"],
    fields: (values) => [...placement, ...fieldsToCreate(catalog, values)],
    values: () => valuesOf([...placement, ...allFields(catalog)], { team: onlyTeam, provider: cloudOf(catalog)?.name }),
    request: (parameters) => parameters,
  };
}

/** How far a cloud's latest restorable moment may be behind. */
const backupLagMs = 10 * 60_000;
/** Below this age, an environment may not have had its database that long ago. */
const youngMs = 60 * 60_000;

export function cloneOf(catalog: Catalog, source: Environment, now: number): Blank {
  const blank = copyOf(catalog, source, ["restoreFrom.snapshot"]);
  // Azure cannot restore to "the latest", so a recent moment is offered.
  const recent = now - Date.parse(source.createdAt ?? "") < youngMs ? now : now - backupLagMs;
  const time = source.provider === "azure" ? new Date(recent).toISOString().replace(/\.\d+/, "") : "";
  return {
    ...blank,
    id: `clone ${keyOf(source)}`,
    confirm: "Create clone",
    values: () => ({ ...blank.values(), "restoreFrom.time": time }),
  };
}

export function restoreOf(catalog: Catalog, source: FinalSnapshot): Blank {
  const blank = copyOf(catalog, source, ["restoreFrom.snapshot", "restoreFrom.time"]);
  return {
    ...blank,
    id: `restore ${source.snapshot}`,
    confirm: "Restore environment",
    values: () => ({ ...blank.values(), name: source.name }),
    request: (parameters) =>
      blank.request({ ...parameters, restoreFrom: { environment: source.name, snapshot: source.snapshot } }),
  };
}

function copyOf(
  catalog: Catalog,
  source: Environment | FinalSnapshot,
  notAsked: string[],
): Omit<Blank, "id" | "confirm"> {
  const fixed = ["namespace", "provider", "restoreFrom.environment", ...notAsked];
  const asked = (parameters: Field[]) =>
    [...placementFields(catalog), ...parameters].filter(
      (field) => !fixed.includes(field.path) && field.group?.path !== "importFrom",
    );
  // Neither the source's lifetime, nor its snapshots, nor its own origin passes to the copy.
  const own = ["ttl", "deletionProtection", "snapshots", "restoreFrom", "databaseFrom", "importFrom"];
  const inherited = Object.fromEntries(Object.entries(source.parameters).filter(([name]) => !own.includes(name)));
  return {
    upFront: ["name", "tier", "target", "restoreFrom.time"],
    fields: (values) =>
      asked(fieldsToCreate(catalog, { ...values, provider: source.provider ?? "" }, "Starts as the copy")),
    // The data stays in its account and region, unless the user chooses another.
    values: () => valuesOf(asked(allFields(catalog)), { ...inherited, target: source.target }),
    request: (parameters) => ({
      ...parameters,
      namespace: source.namespace,
      provider: source.provider,
      restoreFrom: { ...parameters.restoreFrom, environment: source.name },
    }),
  };
}
