import type { Parameters, Schema } from "../api/types";
import { capitalize } from "../format";
import { labelOf, plain } from "../wording";

export interface Choice {
  value: string;
  label: string;
  details?: string[];
  /** In a list, it cannot be ticked or unticked. */
  locked?: boolean;
}

/** One input. A nested property is a field of its own, with a path such as restoreFrom.time. */
export interface Field {
  path: string;
  label: string;
  hint: string;
  schema: Schema;
  required: boolean;
  /** The object that holds the field, if that is not the form itself. */
  group?: { path: string; label: string; hint: string; /** It is there even with no value. */ present?: boolean };
  /** One of them is chosen, or for a list any number. */
  choices?: Choice[];
  /** What a list holds while it is unset. */
  implied?: string[];
  /** Why the value cannot stay, given the other fields. */
  conflict?: string;
  suggestions?: string[];
  placeholder?: string;
}

/** What was typed or chosen, by path. Empty is unset, and a list is kept as JSON. */
export type Values = Record<string, string>;
export type Errors = Record<string, string>;

const hintOf = (schema: Schema) => plain((schema.description ?? "").replace(/\s+/g, " "));

export function fieldsOf(schema: Schema, group?: Field["group"]): Field[] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, property]) => {
    const path = group ? `${group.path}.${name}` : name;
    const about = { path, label: property.title ?? labelOf(path), hint: hintOf(property) };
    if (property.properties) return fieldsOf(property, about);
    const required = schema.required?.includes(name) ?? false;
    return { ...about, schema: property, required, group, choices: choicesOf(property, required && !group) };
  });
}

export const unset: Choice = { value: "", label: "Default" };

export const choiceOf = (value: string): Choice => ({ value, label: capitalize(value) });

/** A range of integers up to this long is offered as buttons. */
const shortRange = 6;

function choicesOf(schema: Schema, required: boolean): Choice[] | undefined {
  const { type, minimum = -Infinity, maximum = Infinity } = schema;
  if (type === "array") return schema.items?.enum?.map((value) => choiceOf(String(value)));
  let choices = schema.enum?.map((value) => choiceOf(String(value)));
  if (type === "boolean") {
    choices = [
      { value: "true", label: "On" },
      { value: "false", label: "Off" },
    ];
  } else if (!choices && type === "integer" && maximum - minimum < shortRange) {
    const numbers = Array.from({ length: maximum - minimum + 1 }, (_, i) => String(minimum + i));
    choices = numbers.map((value) => ({ value, label: value }));
  }
  return choices && !required && schema.default === undefined ? [unset, ...choices] : choices;
}

const isObject = (value: unknown): value is Parameters =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Such a list is typed with commas or spaces between its items. */
export const isWords = ({ format }: Schema) => format === "words";

/** Such a list stands for the keys of an object. */
const isKeys = ({ format }: Schema) => format === "keys";

/** In an add-on's values, a reference may take the place of a value of any type. */
const isReference = ({ group }: Field, text: string) => Boolean(group?.present) && /^\$\{[^}]+\}$/.test(text);

/** Fills a form from parameters, and from the schema's defaults where they have none. */
export function valuesOf(fields: Field[], parameters: Parameters = {}): Values {
  const entries = fields.map(({ path, schema, group }): [string, string] => {
    const given = path.split(".").reduce<unknown>((at, name) => (isObject(at) ? at[name] : undefined), parameters);
    // A default inside an object would bring the whole object into being.
    const value = given ?? (group ? undefined : schema.default) ?? "";
    if (isWords(schema) && Array.isArray(value)) return [path, value.join(", ")];
    if (isKeys(schema) && isObject(value)) return [path, JSON.stringify(Object.keys(value))];
    return [path, typeof value === "string" ? value : JSON.stringify(value)];
  });
  return Object.fromEntries(entries);
}

/** Returns undefined for text that is not a value of the schema's type. */
function parse(schema: Schema, text: string): unknown {
  if (schema.type === "string") return text;
  if (isWords(schema)) return text.split(/[\s,]+/).filter(Boolean);
  if (schema.type === "integer") return /^-?\d+$/.test(text) ? Number(text) : undefined;
  if (schema.type === "number") return Number.isFinite(Number(text)) ? Number(text) : undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const isChecklist = ({ schema, choices }: Field) => schema.type === "array" && choices !== undefined;

/** The items that are ticked, sorted, so that the order of ticking is no change. */
export function listOf({ schema, implied = [] }: Pick<Field, "schema" | "implied">, text: string): string[] {
  const items = parse(schema, text);
  return (Array.isArray(items) ? items : implied).map(String).sort();
}

const textOf = (values: Values, path: string) => values[path]?.trim() ?? "";

export function parametersOf(fields: Field[], values: Values): Parameters {
  const parameters: Parameters = {};
  for (const field of fields) {
    const text = textOf(values, field.path);
    const list = isChecklist(field) ? listOf(field, text) : undefined;
    if (list ? list.join() === listOf(field, "").join() : text === "") continue;
    const names = field.path.split(".");
    const last = names.pop() ?? field.path;
    const holder = names.reduce((at, name) => (at[name] ??= {}) as Parameters, parameters);
    if (list && isKeys(field.schema)) holder[last] = Object.fromEntries(list.map((key) => [key, {}]));
    else holder[last] = list ?? (isReference(field, text) ? text : parse(field.schema, text));
  }
  return parameters;
}

/** The JSON merge patch that turns one set of parameters into another. */
export function patchOf(before: Parameters, after: Parameters): Parameters {
  const patch: Parameters = {};
  for (const name of Object.keys({ ...before, ...after })) {
    const [was, now] = [before[name], after[name]];
    if (JSON.stringify(was) === JSON.stringify(now)) continue;
    patch[name] = isObject(was) && isObject(now) ? patchOf(was, now) : (now ?? null);
  }
  return patch;
}

/** Checks what the schema can tell. The server checks again, and knows more. */
export function validate(fields: Field[], values: Values): Errors {
  const errors: Errors = {};
  for (const field of fields) {
    const text = textOf(values, field.path);
    const applies =
      !field.group ||
      Boolean(field.group.present) ||
      fields.some((f) => f.group === field.group && textOf(values, f.path) !== "");
    if (isReference(field, text)) continue;
    const error = text === "" ? field.required && applies && `${field.label} is required.` : faultIn(field, text);
    if (error) errors[field.path] = error;
  }
  return errors;
}

export const isValid = (fields: Field[], values: Values) => Object.keys(validate(fields, values)).length === 0;

function faultIn({ schema, hint, conflict }: Field, text: string): string | undefined {
  if (conflict) return conflict;
  const value = parse(schema, text);
  if (value === undefined) {
    return schema.type === "integer" ? "Use a whole number." : schema.type === "number" ? "Use a number." : "Use JSON.";
  }
  if (Array.isArray(value) && value.length < (schema.minItems ?? 0)) {
    return `Choose at least ${String(schema.minItems)}.`;
  }
  if (typeof value === "number") {
    if (value < (schema.minimum ?? -Infinity)) return `Use ${String(schema.minimum)} or more.`;
    if (value > (schema.maximum ?? Infinity)) return `Use ${String(schema.maximum)} or less.`;
  }
  if (text.length > (schema.maxLength ?? Infinity)) return `Use at most ${String(schema.maxLength)} characters.`;
  if (!matches(schema.pattern, text) || (schema.format === "date-time" && !matches(dateTime, text))) {
    // The API's descriptions end with a sentence that puts their pattern in words.
    return /\bUse .*$/.exec(hint)?.[0] ?? `Use the form ${schema.pattern ?? "2026-01-31T09:30:00Z"}`;
  }
  return undefined;
}

const dateTime = String.raw`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$`;

function matches(pattern: string | undefined, text: string): boolean {
  try {
    return new RegExp(pattern ?? "").test(text);
  } catch {
    return true; // Go accepts some patterns that JavaScript does not; the server checks those.
  }
}
