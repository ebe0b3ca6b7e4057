import type { Field } from "../form/fields";

/** A dialog's own input, which is no parameter. */
export const textField = (label: string, hint: string): Field => ({
  path: label,
  label,
  hint,
  schema: { type: "string" },
  required: true,
});

/** A moment as a datetime-local input has it: in the reader's zone, to the second. */
export function localTime(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** The reverse, in RFC 3339. Undefined while the input is incomplete. */
export function utcTime(local: string): string | undefined {
  const time = Date.parse(local);
  return Number.isNaN(time) ? undefined : new Date(time).toISOString().replace(/\.\d+/, "");
}
