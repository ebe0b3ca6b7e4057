import { Compass } from "lucide-react";
import { useEffect, useSyncExternalStore } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { CatalogContext } from "../api/catalog";
import { api } from "../api/client";
import { useQuery } from "../api/hooks";
import { refreshSession, session } from "../api/session";
import { CostPage } from "../cost/CostPage";
import { ClonePage, CreatePage, RestorePage } from "../create/CreatePage";
import { DetailPage } from "../detail/DetailPage";
import { ListPage } from "../list/ListPage";
import { keyOf } from "../live/fleet";
import { fleet, watchFleet } from "../live/stream";
import { DeletedPage } from "../recovery/Deleted";
import { RolloutPage } from "../rollout/RolloutPage";
import { useStore } from "../store";
import { Failure } from "../ui/Notice";
import { Empty, focusHeading, Heading } from "../ui/Page";
import { Announcements } from "./Announcements";
import { Header } from "./Header";
import { Gate, SignIn } from "./SignIn";
import { useSearchShortcut } from "./shortcuts";

export function App() {
  const current = useStore(session);
  const first = useQuery("session", refreshSession);
  if (current?.signedIn) return <Portal key={current.user} user={current.user ?? ""} />;
  if (current) return <SignIn oidc={current.oidc} expired={current.expired} />;
  return (
    first.problem && (
      <Gate title="appenv is out of reach">
        <Failure problem={first.problem} onRetry={first.reload} />
      </Gate>
    )
  );
}

function Portal({ user }: { user: string }) {
  useEffect(() => watchFleet(), []);
  useSearchShortcut();

  const [path] = useLocation();
  useEffect(() => {
    window.scrollTo(0, 0);
  }, [path]);

  // Each return of the stream reloads the catalog, which may have changed or failed to load.
  const lost = useSyncExternalStore(fleet.subscribe, () => ["reconnecting", "cutOff"].includes(fleet.get().link));
  const catalog = useQuery(lost ? null : "catalog", api.catalog);

  return (
    <CatalogContext value={catalog}>
      <a
        className="skip button"
        href="#main"
        onClick={(event) => {
          event.preventDefault();
          focusHeading();
        }}
      >
        Skip to content
      </a>
      <Header user={user} />
      <main id="main">
        <Switch>
          <Route path="/" component={ListPage} />
          <Route path="/new" component={CreatePage} />
          <Route path="/deleted" component={DeletedPage} />
          <Route path="/cost" component={CostPage} />
          <Route path="/rollout" component={RolloutPage} />
          <Route path="/restore/:snapshot">
            {({ snapshot }) => <RestorePage key={snapshot} snapshot={snapshot} />}
          </Route>
          <Route path="/environments/:namespace/:name">{(at) => <DetailPage key={keyOf(at)} address={at} />}</Route>
          <Route path="/environments/:namespace/:name/clone">
            {(at) => <ClonePage key={keyOf(at)} address={at} />}
          </Route>
          <Route>
            <Empty icon={Compass}>
              <Heading>Page not found</Heading>
              <p>There is nothing at this address.</p>
              <Link className="button" href="/">
                All environments
              </Link>
            </Empty>
          </Route>
        </Switch>
      </main>
      <Announcements />
    </CatalogContext>
  );
}
