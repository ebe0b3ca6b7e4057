import { asProblem, send, type Options } from "./http";
import { csrfHeader, refreshSession } from "./session";
import type {
  Address,
  Backups,
  Catalog,
  CostReport,
  Created,
  DeletedList,
  Environment,
  EnvironmentList,
  History,
  Parameters,
  Plan,
  PlanRequest,
  RestoreRequest,
  RolloutState,
  UndeleteRequest,
} from "./types";

async function call<T>(method: string, path: string, options: Options = {}): Promise<T> {
  try {
    return await send<T>(method, `/api/v1${path}`, { ...options, headers: { ...csrfHeader(), ...options.headers } });
  } catch (error) {
    // The sign-in may have ended, or another tab may have replaced it and its CSRF token.
    if ([401, 403].includes(asProblem(error).status)) await refreshSession().catch(() => undefined);
    throw error;
  }
}

/** An environment's path, in the API and in the portal alike. */
export function pathOf({ namespace, name }: Address): string {
  return `/environments/${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`;
}

/** Makes a change only if it would still do what its plan showed. */
function apply<T>(plan: Plan, method: string, path: string, { body, headers }: Options = {}) {
  return call<T>(method, `${path}?plan=${plan.digest}`, { body, headers: { "If-Match": plan.etag, ...headers } });
}

async function list(signal: AbortSignal, from = ""): Promise<Environment[]> {
  const query = new URLSearchParams({ limit: "1000", continue: from }).toString();
  const page = await call<EnvironmentList>("GET", `/environments?${query}`, { signal });
  return page.continue ? [...page.items, ...(await list(signal, page.continue))] : page.items;
}

export const costCsvPath = "/api/v1/cost?format=csv";

export const api = {
  list,
  catalog: (signal: AbortSignal) => call<Catalog>("GET", "/catalog", { signal }),
  cost: (by: "team" | "target", signal: AbortSignal) => call<CostReport>("GET", `/cost?by=${by}`, { signal }),
  plan: (body: PlanRequest, signal?: AbortSignal) => call<Plan>("POST", "/plan", { body, signal }),
  create: (body: Parameters, plan: Plan, key: string) =>
    apply<Created>(plan, "POST", "/environments", { body, headers: { "Idempotency-Key": key } }),
  update: (env: Address, body: Parameters, plan: Plan) => apply(plan, "PATCH", pathOf(env), { body }),
  rollback: (env: Address, revision: number, plan: Plan) =>
    apply(plan, "POST", `${pathOf(env)}/rollback`, { body: { revision } }),
  delete: (env: Address, plan: Plan) => apply(plan, "DELETE", pathOf(env)),
  release: (env: Address, plan: Plan) => apply(plan, "POST", `${pathOf(env)}/release`),
  rotate: (env: Address, revoke: boolean, plan: Plan) =>
    apply(plan, "POST", `${pathOf(env)}/rotate`, { body: { revoke } }),
  backups: (env: Address, signal: AbortSignal) => call<Backups>("GET", `${pathOf(env)}/backups`, { signal }),
  restore: (env: Address, body: RestoreRequest, plan: Plan) =>
    apply<Created>(plan, "POST", `${pathOf(env)}/restore`, { body }),
  deleted: (signal: AbortSignal) => call<DeletedList>("GET", "/deleted", { signal }),
  undelete: (env: Address, body: UndeleteRequest, plan: Plan) =>
    apply<Created>(plan, "POST", `${pathOf(env)}/undelete`, { body }),
  rollout: (signal: AbortSignal) => call<RolloutState>("GET", "/rollout", { signal }),
  pauseRollout: () => call<RolloutState>("POST", "/rollout/pause", {}),
  connection: (env: Address) => call<Record<string, string>>("GET", `${pathOf(env)}/connection`),
  history: (env: Address, signal: AbortSignal) => call<History>("GET", `${pathOf(env)}/history`, { signal }),
};
