import { ChevronRight } from "lucide-react";
import { useId, useState } from "react";
import { isAddonField } from "./addons";
import type { Errors, Field, Values } from "./fields";
import { Input } from "./Input";

interface Props {
  fields: Field[];
  /** The paths that are always shown. The rest are folded away. */
  upFront: string[];
  values: Values;
  /** Those of the values that the user entered. */
  edits: Values;
  errors: Errors;
  onChange: (path: string, value: string) => void;
}

export function Inputs({ fields, upFront, values, edits, errors, onChange }: Props) {
  const panel = useId();
  const isUpFront = (field: Field) => upFront.includes(isAddonField(field) ? "addons" : field.path);
  const folded = fields.filter((field) => !isUpFront(field));
  const [open, setOpen] = useState(folded.some((field) => field.path in edits));
  if (!open && folded.some((field) => errors[field.path])) setOpen(true);

  const input = (field: Field) => (
    <Input
      key={field.path}
      field={field}
      value={values[field.path] ?? ""}
      error={errors[field.path]}
      onChange={(value) => onChange(field.path, value)}
    />
  );
  const inGroups = (some: Field[]) =>
    [...new Map(some.flatMap(({ group }) => (group ? [[group.path, group] as const] : []))).values()].map((group) => (
      <fieldset key={group.path} className="fields group">
        <legend className="label">{group.label}</legend>
        {group.hint && <p className="hint">{group.hint}</p>}
        {some.filter((field) => field.group?.path === group.path).map(input)}
      </fieldset>
    ));
  const shown = fields.filter(isUpFront);

  return (
    <>
      <div className="fields">
        {shown.filter((field) => !field.group?.present).map(input)}
        {inGroups(shown.filter((field) => field.group?.present))}
      </div>
      <button type="button" className="fold" aria-expanded={open} aria-controls={panel} onClick={() => setOpen(!open)}>
        <ChevronRight />
        More options
        <span className="fold-preview" aria-hidden>
          {folded
            .filter((field) => !field.group?.present)
            .map((field) => field.label)
            .join(", ")}
        </span>
      </button>
      <div id={panel} className="fields" hidden={!open}>
        {folded.filter((field) => !field.group).map(input)}
        {inGroups(folded)}
      </div>
    </>
  );
}
