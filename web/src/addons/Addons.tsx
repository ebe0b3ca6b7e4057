import { Blocks, RotateCw } from "lucide-react";
import type { Addon, Environment } from "../api/types";
import { kindName } from "../form/addons";
import { capitalize, inWords, showValue } from "../format";
import { ChangeDialog } from "../plan/ChangeDialog";
import { useUpdate } from "../plan/useChange";
import { servicesOf } from "../services";
import { Button } from "../ui/Button";
import { Card } from "../ui/Page";
import { State, toneOf } from "../ui/State";
import { Time } from "../ui/Time";
import { plain, sentence } from "../wording";
import { box, layOut } from "./layout";

const isFailing = ({ state }: Addon) => state === "Failed" || state === "RolledBack";

interface Props {
  env: Environment;
  /** Undefined while there is nothing to choose from. */
  onEdit?: () => void;
  onApprove: (name: string) => void;
}

export function Addons({ env, onEdit, onApprove }: Props) {
  const { addons = [] } = env;
  if (addons.length === 0) return null;
  const wanted = addons.filter(({ state }) => state !== "Skipped");
  const action = (
    <div className="actions">
      <span className="muted">
        {wanted.filter(({ state }) => state === "Ready").length} of {wanted.length} ready
      </span>
      {onEdit && (
        <Button small icon={Blocks} onClick={onEdit}>
          Edit add-ons
        </Button>
      )}
    </div>
  );
  const noted = addons.filter((a) => a.message ?? a.approval ?? a.outputs ?? a.snapshot ?? a.restoreTime);
  return (
    <Card title="Add-ons" action={action}>
      <Graph env={env} addons={addons} />
      {noted.length > 0 && (
        <ul className="rows addon-notes">
          {noted.map((addon) => (
            <li key={addon.name}>
              <Notes addon={addon} />
              {addon.approval && addon.approval !== env.approved && (
                <Button
                  small
                  tone="primary"
                  icon={isFailing(addon) ? RotateCw : undefined}
                  onClick={() => onApprove(addon.name)}
                >
                  {isFailing(addon) ? "Run again" : "Review and approve"}
                  <span className="sr-only"> {addon.name}</span>
                </Button>
              )}
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

function Graph({ env, addons }: { env: Environment; addons: Addon[] }) {
  const { boxes, wires, width, height } = layOut(addons);
  return (
    // eslint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- It scrolls, and the keyboard must reach that.
    <div className="addon-graph dotted" role="group" aria-label="Order of the add-ons" tabIndex={0}>
      <svg className="drawing" width={width} height={height} role="list">
        <g className="wires" aria-hidden>
          {wires.map(({ path, to }) => (
            <path key={path} d={path} data-tone={to.addon && toneOf(to.addon.state)} />
          ))}
        </g>
        {boxes.map(({ addon, x, y }) => (
          <foreignObject
            key={addon?.name ?? ""}
            role="listitem"
            aria-label={addon?.name}
            x={x}
            y={y}
            width={box.width}
            height={box.height}
          >
            <div className="node" data-tone={addon && toneOf(addon.state)}>
              <strong title={addon?.name}>{addon?.name ?? capitalize(inWords(servicesOf(env)))}</strong>
              <small>{addon ? kindName(addon.kind) : "First"}</small>
              {addon && <State state={addon.state} plain />}
              {addon?.after && <span className="sr-only">After {inWords(addon.after)}</span>}
            </div>
          </foreignObject>
        ))}
      </svg>
    </div>
  );
}

function Notes({ addon: { name, state, message, outputs = {}, snapshot, restoreTime } }: { addon: Addon }) {
  return (
    <div>
      <strong>{name}</strong>
      {message && (
        <p className="part-message" data-tone={toneOf(state)}>
          {sentence(plain(message))}
        </p>
      )}
      {snapshot && (
        <small>
          The snapshot <code>{snapshot}</code> is from before its last run.
        </small>
      )}
      {restoreTime && (
        <small>
          To undo its last run, restore the database to <Time at={restoreTime} />.
        </small>
      )}
      {Object.entries(outputs).map(([key, value]) => (
        <small key={key}>
          {key}: <code>{showValue(value)}</code>
        </small>
      ))}
    </div>
  );
}

export function ApproveAddon({ env, name, onClose }: { env: Environment; name: string; onClose: () => void }) {
  const addon = env.addons?.find((other) => other.name === name);
  const [retry, erases] = [addon && isFailing(addon), addon?.state === "Removing"];
  return (
    <ChangeDialog
      danger={erases}
      title={retry ? `Run ${name} again` : `Approve the ${erases ? "removal" : "run"} of ${name}`}
      description={retry ? "It runs with the values that it has now." : "It does not happen until you approve it."}
      change={useUpdate(env, addon?.approval ? { approve: addon.approval } : null)}
      placeholder="It no longer waits for you."
      confirm={retry ? "Run again" : erases ? "Approve and erase its data" : "Approve"}
      done={`${name} may go ahead.`}
      onClose={onClose}
    />
  );
}
