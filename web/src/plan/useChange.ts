import { useState } from "react";
import { api } from "../api/client";
import { useAction, useQuery } from "../api/hooks";
import { asProblem, Problem } from "../api/http";
import type { Address, Environment, Parameters, Plan, PlanRequest } from "../api/types";

/** A deleted environment has only its address. */
type Subject = Address & Partial<Environment>;

/**
 * Plans a change, and applies exactly what was planned. If the environment
 * moves in between, it plans again and waits to be asked again.
 */
export function useChange(env: Subject, request: PlanRequest | null, write: (plan: Plan) => Promise<unknown>) {
  const action = useAction();
  const [firstEtag] = useState(env.etag);
  // A write that got no answer may have happened all the same.
  const [unanswered, setUnanswered] = useState(false);

  // The change itself moves the environment, which is no reason to plan again.
  const asked = request && JSON.stringify(request);
  const current = asked && asked + stateOf(env);
  const [key, setKey] = useState(current);
  if (key !== current && !action.busy) setKey(current);

  const query = useQuery(key, async (signal) => {
    const plan = await api.plan({ action: "update", ...request, namespace: env.namespace, name: env.name }, signal);
    // A page that has fallen behind must not change a namesake.
    if (plan.uid && plan.uid !== env.uid)
      throw new Problem(`This ${env.name} was deleted, and another has taken its name. Reload the page.`, 409);
    return { plan, asked };
  });
  const plan = key && !query.problem ? query.data?.plan : undefined;
  const ready = plan !== undefined && !query.loading && plan.action !== "refuse";

  function apply(onApplied: () => void) {
    if (!ready) return;
    action.run(async () => {
      try {
        await write(plan);
        onApplied();
      } catch (error) {
        const { status, reason } = asProblem(error);
        if (status === 0 || status >= 500) setUnanswered(true);
        if (status !== 412 && reason !== "PlanChanged") throw error;
        query.reload();
      }
    });
  }

  // Another plan for the same request was not the user's doing.
  const [shown, setShown] = useState(query.data);
  const [moved, setMoved] = useState(false);
  if (shown !== query.data) {
    setShown(query.data);
    if (shown?.asked !== query.data?.asked) setMoved(false);
    else if (shown?.plan.digest !== query.data?.plan.digest) setMoved(true);
  }
  const edited = plan?.etag !== undefined && plan.etag !== firstEtag;
  const replanned = edited ? "was edited" : moved && "changed";
  return { query, plan, ready, replanned, unanswered, apply, busy: action.busy, problem: action.problem };
}

export function useUpdate(env: Environment, patch: Parameters | null) {
  return useChange(env, patch && { ...patch, action: "update" }, (plan) => api.update(env, patch ?? {}, plan));
}

/** All that a plan may rest on. The message, and the states of parts, change too often to count. */
const stateOf = (env: Subject) => JSON.stringify({ ...env, message: undefined, resources: undefined });

export type PlannedChange = ReturnType<typeof useChange>;
