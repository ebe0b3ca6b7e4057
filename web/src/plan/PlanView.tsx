import { Disclosure, DisclosureButton, DisclosurePanel } from "@headlessui/react";
import {
  CalendarClock,
  ChevronRight,
  Hand,
  Info,
  ListOrdered,
  OctagonAlert,
  RotateCw,
  ShieldAlert,
  Wallet,
  type LucideIcon,
} from "lucide-react";
import type { Plan, ResourceChange } from "../api/types";
import { costOf, count, money } from "../format";
import { Change, ParameterChange } from "../ui/Change";
import { Message } from "../ui/Message";
import { Notice } from "../ui/Notice";
import { CostNote, SampleTag } from "../ui/Price";
import { labelOf, plain } from "../wording";

export function PlanView({ plan }: { plan: Plan }) {
  if (plan.action === "refuse") return <Refusal plan={plan} />;
  return (
    <>
      {plan.action === "unchanged" && <p className="muted">This would change nothing.</p>}
      {Boolean(plan.parameters?.length) && (
        <dl className="facts">
          {plan.parameters?.map((change) => (
            <div key={change.path}>
              <dt>{labelOf(change.path)}</dt>
              <dd>
                <ParameterChange {...change} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      {plan.unplanned && (
        <Notice tone="warn" title="Consequences and cost are unknown">
          <Message text={plan.unplanned} resources={plan.resources} />
        </Notice>
      )}
      <Consequences plan={plan} />
      {!plan.unplanned && plan.action !== "unchanged" && plan.action !== "release" && <CostChange cost={plan.cost} />}
    </>
  );
}

export function Refusal({ plan: { refusal, errors } }: { plan: Plan }) {
  return (
    <Notice tone="bad" title="This would be refused">
      {refusal?.reason === "Protected" ? (
        "The environment is protected from deletion. Turn protection off first."
      ) : (
        <Message text={refusal?.message ?? "The server gave no reason."} errors={errors} />
      )}
    </Notice>
  );
}

const looks: Partial<Record<string, [string, LucideIcon]>> = {
  irreversible: ["bad", OctagonAlert],
  restart: ["warn", RotateCw],
  risk: ["warn", ShieldAlert],
  budget: ["warn", Wallet],
  window: ["idle", CalendarClock],
  approval: ["idle", Hand],
  staged: ["idle", ListOrdered],
};

export function Consequences({ plan: { consequences, resources } }: { plan: Plan }) {
  if (consequences.length === 0) return null;
  return (
    <ul className="consequences" aria-label="Consequences">
      {consequences.map(({ kind, message }) => {
        const [tone, Icon] = looks[kind] ?? ["idle", Info];
        return (
          <li key={kind + message} data-tone={tone}>
            <Icon />
            <span>{plain(message, resources)}</span>
          </li>
        );
      })}
    </ul>
  );
}

function CostChange({ cost }: { cost: Plan["cost"] }) {
  const [before, after] = [costOf(cost?.before), costOf(cost?.after)];
  const change = money(cost?.change, cost?.after.currency, true);
  return (
    <div className="stack tight">
      <p className="cost-change">
        <span className="muted">
          Monthly cost <SampleTag cost={cost?.after} />
        </span>
        {before === after ? (
          <strong>{after ? `${after}, as now` : "Unknown"}</strong>
        ) : (
          <span>
            <Change before={before ?? "unknown"} after={after ?? "unknown"} /> {change && <strong>({change})</strong>}
          </span>
        )}
      </p>
      <CostNote cost={cost?.after} />
    </div>
  );
}

export function Resources({ list }: { list?: ResourceChange[] }) {
  if (!list?.length) return null;
  const summary = ["create", "update", "delete"].flatMap((action) => {
    const n = list.filter((resource) => resource.action === action).length;
    return n > 0 ? `${count(n, "resource")} to ${action}` : [];
  });
  return (
    <Disclosure as="div">
      <DisclosureButton className="fold slim">
        <ChevronRight />
        {summary.join(", ")}
      </DisclosureButton>
      <DisclosurePanel as="ul" className="resource-changes">
        {list.map(({ key, kind, action, fields }) => (
          <li key={key} data-action={action}>
            <span className="sr-only">{action} </span>
            <code>{key}</code> <span className="muted">{kind}</span>
            {action === "update" &&
              fields?.map(({ path, before, after }) => (
                <p key={path}>
                  <code className="muted">{path}</code> <Change before={before} after={after} />
                </p>
              ))}
          </li>
        ))}
      </DisclosurePanel>
    </Disclosure>
  );
}
