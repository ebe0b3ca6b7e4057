import { useRef, useState } from "react";
import { Link } from "wouter";
import { api, pathOf } from "../api/client";
import { useAction, useQuery } from "../api/hooks";
import { asProblem } from "../api/http";
import type { Address, Catalog, Parameters, Plan } from "../api/types";
import { useDraft } from "../form/draft";
import { isValid, parametersOf, validate, type Values } from "../form/fields";
import { Inputs } from "../form/Inputs";
import { wouldProtect } from "../form/offer";
import { cloudOf, targetFor } from "../form/place";
import { errorsOf, placeErrors } from "../form/refusals";
import { cloudName } from "../format";
import { Consequences, Refusal, Resources } from "../plan/PlanView";
import { cacheOf, databaseOf, whenFull } from "../services";
import { Button } from "../ui/Button";
import { Facts } from "../ui/Facts";
import { Failure, Notice } from "../ui/Notice";
import { Loading } from "../ui/Page";
import { Price } from "../ui/Price";
import { plain } from "../wording";
import type { Blank } from "./blank";
import { useCreate } from "./useCreate";

export function CreateForm({ catalog, blank }: { catalog: Catalog; blank: Blank }) {
  const draft = useDraft(blank.id, blank.values());
  const { values, edits, settled, typing } = draft;
  const fields = blank.fields(values);
  const requestOf = (from: Values) => blank.request(parametersOf(blank.fields(from), from));

  const planned = isValid(blank.fields(settled), settled) ? requestOf(settled) : null;
  const query = useQuery(planned && JSON.stringify(planned), (signal) =>
    api.plan({ ...planned, action: "create" }, signal),
  );
  const plan = planned && !query.problem ? query.data : undefined;
  const planning = typing || query.loading;

  const form = useRef<HTMLFormElement>(null);
  const [submitted, setSubmitted] = useState<Values>();
  const action = useAction();
  const create = useCreate(draft);
  const problem = submitted === edits ? action.problem : undefined;
  const replanned = problem?.reason === "PlanChanged";

  // An untouched form is not yet wrong.
  const own = Object.entries(validate(blank.fields(settled), settled)).filter(
    ([path]) => submitted ?? (settled[path] || path.includes(".")),
  );
  const refused = [plan, query.problem, problem].flatMap(errorsOf);
  const errors = { ...placeErrors(fields, refused), ...Object.fromEntries(own) };

  function submit() {
    draft.settle();
    setSubmitted(edits);
    const showFirstError = () => setTimeout(() => focusFirstError(form.current), 50);
    if (!plan || plan.action === "refuse" || !isValid(fields, values)) {
      // A refusal may have been lifted since, as when a quota has room again.
      query.reload();
      showFirstError();
      return;
    }
    action.run(() =>
      create(requestOf(values), plan).catch((error: unknown) => {
        if (asProblem(error).reason === "PlanChanged") query.reload();
        showFirstError();
        throw error;
      }),
    );
  }

  function startOver() {
    draft.discard();
    setSubmitted(undefined);
  }

  return (
    <form
      ref={form}
      className="columns"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <div className="card padded">
        <Inputs
          fields={fields}
          upFront={blank.upFront}
          values={values}
          edits={edits}
          errors={errors}
          onChange={draft.set}
        />
      </div>
      <section className="card padded stack summary" aria-label="Summary">
        <h2 className="eyebrow">Summary</h2>
        <Choices catalog={catalog} request={requestOf(values)} />
        <div className="stack" aria-live="polite" aria-busy={planning}>
          {problem?.created ? (
            <AlreadyCreated address={problem.created} onOpen={draft.discard} />
          ) : replanned ? (
            <Notice tone="warn">The plan has changed, so nothing was created. Read it again.</Notice>
          ) : (
            <Failure problem={problem} />
          )}
          {plan ? (
            <Outcome plan={plan} />
          ) : query.problem ? (
            <Failure problem={query.problem} onRetry={query.reload} />
          ) : planned ? (
            <Loading rows={2} />
          ) : (
            <p className="muted">Complete the form to see what it costs.</p>
          )}
        </div>
        <Button type="submit" tone="primary" busy={action.busy} disabled={planning && isValid(fields, values)}>
          {blank.confirm}
        </Button>
        {(Object.keys(edits).length > 0 || problem?.created) && (
          <Button tone="quiet" small disabled={action.busy} onClick={startOver}>
            Start over
          </Button>
        )}
      </section>
    </form>
  );
}

function focusFirstError(form: HTMLFormElement | null) {
  form?.querySelector<HTMLElement>(".field[data-invalid] :is(input, textarea, [role=radio][tabindex='0'])")?.focus();
}

function Outcome({ plan }: { plan: Plan }) {
  if (plan.action === "refuse") return <Refusal plan={plan} />;
  if (plan.unplanned) return <p className="muted">The cost is unknown. {plain(plan.unplanned)}</p>;
  return (
    <>
      <Price cost={plan.cost?.after} />
      <Consequences plan={plan} />
      <Resources list={plan.resources} />
    </>
  );
}

function AlreadyCreated({ address, onOpen }: { address: Address; onOpen: () => void }) {
  return (
    <Notice tone="warn" title="Your first try got through">
      It created{" "}
      <Link href={pathOf(address)} onClick={onOpen}>
        {address.name}
      </Link>
      , without your later changes. Edit that one, or start over to make another.
    </Notice>
  );
}

function Choices({ catalog, request }: { catalog: Catalog; request: Parameters }) {
  const { team, provider, tier, dbExtensions, cacheEviction, ttl, restoreFrom } = request;
  const cloud = cloudOf(catalog, provider as string | undefined);
  const suspended = wouldProtect(catalog, request);
  const rows = {
    Team: team,
    "Copy of": restoreFrom?.environment,
    Cloud: typeof provider === "string" && cloudName(provider),
    Target: request.target ?? targetFor(cloud, request)?.name,
    Tier: tier,
    Database: databaseOf(request) ?? "None",
    Extensions: dbExtensions?.join(", "),
    Cache: cacheOf(request) ?? "None",
    "Add-ons": Object.keys(request.addons ?? {}).join(", "),
    "When full": whenFull(cacheEviction),
    "Expires after": !suspended && ttl,
    "Time to live": suspended && ttl && `${ttl}, suspended while protected`,
  };
  return <Facts facts={rows} />;
}
