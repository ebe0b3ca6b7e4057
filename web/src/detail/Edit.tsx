import { useState } from "react";
import type { Catalog, Environment } from "../api/types";
import { useDraft } from "../form/draft";
import { isValid, parametersOf, patchOf, validate, valuesOf, type Values } from "../form/fields";
import { Inputs } from "../form/Inputs";
import { allFields, fieldsToEdit } from "../form/offer";
import { errorsOf, placeErrors } from "../form/refusals";
import { ChangeDialog } from "../plan/ChangeDialog";
import { useUpdate } from "../plan/useChange";
import { asksFor } from "../services";

/** The name of an environment's draft. */
export const editOf = (env: Environment) => `edit ${env.uid ?? ""}`;

interface Props {
  env: Environment;
  catalog: Catalog;
  preset?: Values;
  /** What to show first, in place of the sizes. */
  focus?: string;
  onClose: () => void;
  /** Follows onClose, if the edit took the cache off the services. */
  onCacheDropped: () => void;
}

export function Edit({ env, catalog, preset, focus, onClose, onCacheDropped }: Props) {
  // Fields that the user has left alone follow the environment, and are never sent.
  const current = valuesOf(allFields(catalog), env.parameters);
  const { values, edits, settled, typing, set, discard } = useDraft(editOf(env), { ...current, ...preset });
  const [shown, fields] = [fieldsToEdit(catalog, values, env), fieldsToEdit(catalog, settled, env)];

  const valid = isValid(fields, settled);
  const wanted = parametersOf(fields, settled);
  const patch = patchOf(parametersOf(fields, current), wanted);
  const change = useUpdate(env, valid && Object.keys(patch).length > 0 ? patch : null);
  const errors = { ...placeErrors(fields, errorsOf(change.plan)), ...validate(fields, settled) };
  const dropsCache = asksFor(env.parameters, "cache") && !asksFor(wanted, "cache");

  // With a service missing, the way to add it is not folded away.
  const [lacking] = useState(env.parameters.services?.length === 1 ? ["services"] : []);
  const upFront = focus ? [focus] : ["dbSize", "cacheNodes", "cacheSize", ...lacking, ...Object.keys(preset ?? {})];

  return (
    <ChangeDialog
      wide
      title={`Edit ${env.name}`}
      description="Nothing changes until you apply the plan."
      change={change}
      confirm="Apply plan"
      done={dropsCache ? "The change was accepted. The cache stays until you approve." : "The change was accepted."}
      blocked={typing}
      placeholder={
        !valid
          ? "Correct the marked fields to see the plan."
          : Object.keys(edits).length > 0 && !typing
            ? "The environment has these values already."
            : "Change a value to see what it would do and cost."
      }
      inputs={<Inputs fields={shown} upFront={upFront} values={values} edits={edits} errors={errors} onChange={set} />}
      onClose={() => {
        discard();
        onClose();
      }}
      onApplied={dropsCache ? onCacheDropped : undefined}
    />
  );
}
