// The add-ons' part of a form: a list to tick, and for each a group of fields from its schema.
import type { CatalogAddon, Schema } from "../api/types";
import { inWords } from "../format";
import { fieldsOf, listOf, type Choice, type Field, type Values } from "./fields";

export const isAddonField = ({ path }: Field) => path === "addons" || path.startsWith("addons.");

const kinds = { job: "Job", helm: "Helm chart", kustomize: "Manifests", terraform: "Terraform module" };

export const kindName = (kind = "") => (kinds as Record<string, string | undefined>)[kind] ?? kind;

const list: Field = {
  path: "addons",
  label: "Add-ons",
  hint: "They run after the database and the cache.",
  schema: { type: "array", format: "keys" },
  required: false,
  choices: [],
};

export const tickedAddons = (values: Values) => listOf(list, values.addons ?? "");

/** Every field that any of the entries could have. */
export const addonFields = (entries: CatalogAddon[]): Field[] => [list, ...entries.flatMap(fieldsOfEntry)];

function fieldsOfEntry({ name, description = "", schema }: CatalogAddon): Field[] {
  const group = { path: `addons.${name}`, label: name, hint: description, present: true };
  const after: Field = { ...list, path: `${group.path}.after`, label: "After", group, schema: { type: "array" } };
  const whole: Field = {
    path: `${group.path}.values`,
    label: "Values",
    hint: "",
    schema: { type: "object" },
    required: false,
    group,
  };
  const values = hasPlainFields(schema) ? fieldsOf(oneLevel(schema), { ...group, path: whole.path }) : [whole];
  return [
    ...values.map((field) => ({ ...field, group, ...defaultOf(schema, field) })),
    { ...after, hint: "It also waits for any whose outputs it uses." },
  ];
}

/** Otherwise a field for each would hide, and then erase, values that none of them has. */
function hasPlainFields(schema?: Schema): schema is Schema {
  const properties = Object.entries(schema?.properties ?? {});
  return (
    properties.length > 0 &&
    !schema?.additionalProperties &&
    (schema?.required ?? []).every((name) => schema?.properties?.[name]) &&
    properties.every(([name, property]) => /^[\w-]+$/.test(name) && property.type)
  );
}

/** A nested block is typed as JSON. A default is left to the platform, and only shown. */
function oneLevel(schema: Schema): Schema {
  const properties = Object.entries(schema.properties ?? {}).map(([name, property]): [string, Schema] => [
    name,
    { ...property, title: property.title ?? name, properties: undefined, default: undefined },
  ]);
  const required = schema.required?.filter((name) => schema.properties?.[name]?.default === undefined);
  return { required, properties: Object.fromEntries(properties) };
}

function defaultOf(schema: Schema | undefined, { path }: Field): Partial<Field> {
  const value = schema?.properties?.[path.slice(path.lastIndexOf(".") + 1)]?.default;
  return value === undefined ? {} : { placeholder: typeof value === "string" ? value : JSON.stringify(value) };
}

/** Fills in a field's choices, or returns undefined if its add-on is not ticked. */
export function offerAddon(field: Field, entries: CatalogAddon[], values: Values, allowed?: string[]) {
  const ticked = tickedAddons(values);
  if (field.path === "addons") {
    const open = entries.filter(({ name }) => ticked.includes(name) || (allowed?.includes(name) ?? true));
    const gone = ticked.filter((name) => !entries.some((entry) => entry.name === name));
    const choices = [
      ...open.map((entry) => choiceOf(entry, values.tier ?? "")),
      ...gone.map((name) => ({ value: name, label: name, details: ["No longer offered"] })),
    ];
    return { ...field, choices };
  }
  const own = field.group?.label ?? "";
  if (!ticked.includes(own)) return undefined;
  if (field.path !== `addons.${own}.after`) return field;
  // One that is ticked here stays in view, or the refusal could not be mended.
  const others = new Set([...ticked.filter((name) => name !== own), ...listOf(field, values[field.path] ?? "")]);
  return { ...field, choices: [...others].map((name) => ({ value: name, label: name })) };
}

function choiceOf({ name, kind, tiers, approval, holdsData, snapshotBefore }: CatalogAddon, tier: string): Choice {
  const details = [
    kindName(kind),
    tiers && !tiers.includes(tier) && `Only on ${inWords(tiers)}`,
    approval?.includes(tier) && "Needs approval",
    snapshotBefore && "Backs up first",
    holdsData && "Holds data",
  ];
  return { value: name, label: name, details: details.filter((detail) => typeof detail === "string") };
}
