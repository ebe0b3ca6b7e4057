import { Layers, Plus, SearchX } from "lucide-react";
import { useDeferredValue, useEffect, useMemo, useState } from "react";
import { Link } from "wouter";
import { navigate, useSearch } from "wouter/use-browser-location";
import type { Environment } from "../api/types";
import { count } from "../format";
import { keyOf } from "../live/fleet";
import { useFinalSnapshots } from "../live/snapshots";
import { fleet } from "../live/stream";
import { searchId } from "../shell/shortcuts";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Empty, Heading, Loading } from "../ui/Page";
import { listAddress } from "./address";
import { filter, newestFirst } from "./filter";
import { Filters } from "./Filters";
import { Row } from "./Row";
import { Snapshots } from "./Snapshots";

export function ListPage() {
  const { environments } = useStore(fleet);
  const all = useMemo(() => environments && [...environments.values()].sort(newestFirst), [environments]);
  const snapshots = useFinalSnapshots();
  return (
    <>
      <div className="page-head">
        <div>
          <Heading>Environments</Heading>
          <p className="muted">{all?.length ? summary(all) : "A database and a cache for each application."}</p>
        </div>
        {all?.length !== 0 && (
          <Link className="button primary" href="/new">
            <Plus />
            New environment
          </Link>
        )}
      </div>
      {!all ? <Loading /> : all.length === 0 ? <FirstRun /> : <List all={all} />}
      {all && (
        <p className="list-foot">
          <Link href="/deleted">Deleted environments</Link>
        </p>
      )}
      <Snapshots of={snapshots} />
    </>
  );
}

function summary(all: Environment[]): string {
  const ready = all.filter((env) => env.phase === "Ready").length;
  const troubled = all.filter((env) => env.phase === "Degraded" || env.phase === "Failed").length;
  const attention = troubled > 0 ? ` · ${troubled} ${troubled === 1 ? "needs" : "need"} attention` : "";
  return `${count(all.length, "environment")} · ${ready} ready${attention}`;
}

function FirstRun() {
  return (
    <div className="card">
      <Empty icon={Layers}>
        <h2>Create your first environment</h2>
        <p>
          Choose a team, a database size and a number of cache nodes. You get PostgreSQL, Redis and the values to
          connect to both.
        </p>
        <Link className="button primary" href="/new">
          <Plus />
          New environment
        </Link>
      </Empty>
    </div>
  );
}

/** Rows come a page at a time, so that a large fleet costs no more to draw than a small one. */
const pageSize = 100;

function List({ all }: { all: Environment[] }) {
  const search = useSearch();
  const deferredSearch = useDeferredValue(search);
  const matching = useMemo(() => filter(all, new URLSearchParams(deferredSearch)), [all, deferredSearch]);
  const [limit, setLimit] = useState(pageSize);
  useEffect(() => listAddress.set(location.pathname + location.search), [search]);

  function setFilter(name: string, value: string) {
    const query = new URLSearchParams(search);
    if (value) query.set(name, value);
    else query.delete(name);
    navigate(query.size > 0 ? `/?${query.toString()}` : "/", { replace: true });
    setLimit(pageSize);
  }

  function clear() {
    navigate("/", { replace: true });
    document.getElementById(searchId)?.focus();
  }

  return (
    <>
      <Filters environments={all} query={new URLSearchParams(search)} onChange={setFilter} />
      <div className="card">
        {matching.length === 0 ? (
          <Empty icon={SearchX}>
            <h2>No environment matches</h2>
            <p>Try other words, or fewer filters.</p>
            <Button onClick={clear}>Clear search and filters</Button>
          </Empty>
        ) : (
          <table className="environments" aria-label="Environments">
            <thead>
              <tr>
                <th scope="col">Name</th>
                <th scope="col" className="row-phase">
                  Phase
                </th>
                <th scope="col" className="row-size">
                  Size
                </th>
                <th scope="col" className="row-cost">
                  Monthly cost
                </th>
                <th scope="col" className="row-age">
                  Created
                </th>
              </tr>
            </thead>
            <tbody>
              {matching.slice(0, limit).map((env) => (
                <Row key={keyOf(env)} env={env} />
              ))}
            </tbody>
          </table>
        )}
      </div>
      <div className="list-foot">
        <p className="muted" role="status">
          {(deferredSearch || matching.length > limit) &&
            `Showing ${Math.min(limit, matching.length)} of ${count(matching.length, deferredSearch ? "result" : "environment")}`}
        </p>
        {matching.length > limit && <Button onClick={() => setLimit(limit + pageSize)}>Show more</Button>}
      </div>
    </>
  );
}
