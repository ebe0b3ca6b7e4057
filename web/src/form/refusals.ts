import { Problem } from "../api/http";
import type { FieldError, Plan } from "../api/types";
import { plain, sentence } from "../wording";
import type { Errors, Field } from "./fields";

/** Puts the server's errors at their fields. One for a whole object goes to its first field, and one within an add-on's values to what holds it. */
export function placeErrors(fields: Field[], errors: FieldError[] = []): Errors {
  const placed: Errors = {};
  for (const { field, message } of errors) {
    const holding = (f: Field) =>
      f.path.startsWith("addons") && /^[.[]/.test(field.slice(f.path.length)) && field.startsWith(f.path);
    const path = (fields.find((f) => f.path === field || f.path.startsWith(`${field}.`)) ?? fields.findLast(holding))
      ?.path;
    if (path) placed[path] ??= sentence(plain(message));
  }
  return placed;
}

/** Where a refusal that names no field belongs. */
const blamed = new Map(Object.entries({ OverQuota: "team", Forbidden: "namespace" }));

/** The fields behind a plan's refusal, or a failed request. */
export function errorsOf(outcome?: Partial<Plan> | Problem): FieldError[] {
  if (outcome?.errors?.length) return outcome.errors;
  const refusal = outcome instanceof Problem ? outcome : outcome?.refusal;
  const field = blamed.get(refusal?.reason ?? "");
  return refusal && field ? [{ field, message: refusal.message }] : [];
}
