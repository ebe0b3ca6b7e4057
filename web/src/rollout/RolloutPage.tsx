import { Pause, Waves } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import { Link } from "wouter";
import { api } from "../api/client";
import { useAction, useQuery } from "../api/hooks";
import type { Rollout, RolloutWave } from "../api/types";
import { Button } from "../ui/Button";
import { Facts } from "../ui/Facts";
import { Failure, Notice } from "../ui/Notice";
import { Breadcrumbs, Card, Empty, Heading, Loading } from "../ui/Page";
import { State, toneOf } from "../ui/State";
import { Time } from "../ui/Time";

const refreshMs = 3000;

export function RolloutPage() {
  const { data, problem, loading, reload } = useQuery("rollout", api.rollout);
  const refresh = useEffectEvent(() => {
    if (!loading && problem?.status !== 403) reload();
  });
  useEffect(() => {
    const timer = setInterval(refresh, refreshMs);
    return () => clearInterval(timer);
  }, []);
  const pause = useAction();
  const rollout = data?.rollout;
  return (
    <>
      <Breadcrumbs trail={[{ label: "Rollout" }]} />
      <div className="page-head">
        <div>
          <div className="title">
            <Heading>Rollout</Heading>
            {rollout && <State state={rollout.phase} />}
          </div>
          <p className="muted">A new function or new settings, on their way to the environments in waves.</p>
        </div>
        {rollout?.phase === "Running" && (
          <Button icon={Pause} busy={pause.busy} onClick={() => pause.run(() => api.pauseRollout().then(reload))}>
            Pause
          </Button>
        )}
      </div>
      <div className="stack loose">
        <Failure problem={pause.problem ?? problem} />
        {rollout ? <Progress rollout={rollout} /> : data ? <None /> : !problem && <Loading />}
      </div>
    </>
  );
}

function None() {
  return (
    <div className="card">
      <Empty icon={Waves}>
        <h2>There has been no rollout</h2>
        <p>
          Set <code>canary</code> in the chart’s values, and run <code>appenv rollout start</code>.
        </p>
      </Empty>
    </div>
  );
}

function noticeTone({ phase, runBy }: Rollout) {
  if (phase === "Halting" || phase === "Halted") return "bad";
  const interrupted = !runBy && ["Running", "Aborting", "Completing"].includes(phase);
  return interrupted || phase === "AwaitingApproval" ? "warn" : "info";
}

function Progress({ rollout }: { rollout: Rollout }) {
  const facts = {
    Canary: rollout.package,
    Started: <Time at={rollout.startedAt} />,
    "Started by": rollout.startedBy,
    "Run by": rollout.runBy ?? "Nobody at present",
  };
  return (
    <>
      <Notice tone={noticeTone(rollout)}>
        {rollout.message.split("`").map((text, i) => (i % 2 ? <code key={i}>{text}</code> : text))}
      </Notice>
      <div className="columns">
        <div className="stack loose">
          <Notes title="Findings" notes={rollout.findings} />
          <Card title="Waves">
            <ol className="rows">
              {rollout.waves.map((wave) => (
                <Wave key={wave.name} wave={wave} />
              ))}
            </ol>
          </Card>
          <Notes title="Left out" notes={rollout.leftOut} />
        </div>
        <Card title="Details">
          <Facts padded facts={facts} />
        </Card>
      </div>
    </>
  );
}

function Wave({ wave }: { wave: RolloutWave }) {
  const { name, state, total, moved, leftOut, soak, soakEnds, approval } = wave;
  return (
    <li className="wave" data-tone={toneOf(state)}>
      <div>
        <strong>{name}</strong>{" "}
        <small>
          {moved} of {total} on the canary{leftOut > 0 && `, ${leftOut} left out`}. Soaks for {soak}
          {soakEnds && (
            <>
              , ending <Time at={soakEnds} />
            </>
          )}
          .{approval && " Needs an approval."}
        </small>
      </div>
      <State state={state} plain />
      <progress aria-hidden max={total || 1} value={moved} />
    </li>
  );
}

function Notes({ title, notes }: { title: string; notes: Rollout["findings"] }) {
  if (!notes?.length) return null;
  return (
    <Card title={title}>
      <ul className="rows">
        {notes.map(({ environment, message }) => (
          <li key={environment + message}>
            <div>
              <Link href={`/environments/${environment}`}>
                <strong>{environment}</strong>
              </Link>{" "}
              <small>{message}</small>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
