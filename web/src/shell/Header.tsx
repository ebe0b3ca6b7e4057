import { Menu, MenuButton, MenuHeading, MenuItem, MenuItems, MenuSection } from "@headlessui/react";
import { LogOut, UserRound, WifiOff } from "lucide-react";
import { Link, useRoute } from "wouter";
import { useCatalog } from "../api/catalog";
import { asProblem } from "../api/http";
import { signOut } from "../api/session";
import { fleet } from "../live/stream";
import { useStore } from "../store";
import { toast } from "../ui/toast";
import { sentence } from "../wording";
import logo from "./logo.svg";
import { ThemeMenu } from "./ThemeMenu";

const links = {
  connecting: { label: "Connecting", tone: "idle", warning: "" },
  live: { label: "Live", tone: "good", warning: "" },
  polling: {
    label: "Delayed",
    tone: "warn",
    warning: "Live updates cannot get through, so this page asks every few seconds.",
  },
  reconnecting: { label: "Reconnecting", tone: "warn", warning: "Reconnecting to the server." },
  cutOff: { label: "Reconnecting", tone: "warn", warning: "The server is reconnecting to the cluster." },
};

function leave() {
  signOut().catch((error: unknown) => toast(`You are still signed in. ${sentence(asProblem(error).message)}`, true));
}

function Section({ href, children }: { href: string; children: string }) {
  const [current] = useRoute(href);
  return (
    <Link href={href} className="top-link" aria-current={current && "page"}>
      {children}
    </Link>
  );
}

export function Header({ user }: { user: string }) {
  const { label, tone, warning } = links[useStore(fleet).link];
  const administrator = useCatalog().data?.administrator;
  return (
    <header className="top">
      <div className="top-bar">
        <Link href="/" className="brand">
          <img src={logo} alt="" width={24} height={24} />
          appenv
        </Link>
        <nav className="top-links" aria-label="Sections">
          <Section href="/cost">Cost</Section>
          {administrator && <Section href="/rollout">Rollout</Section>}
        </nav>
        <span className="link-state" data-tone={tone}>
          {label}
        </span>
        <ThemeMenu />
        <Menu as="div" className="anchor">
          <MenuButton className="button quiet square" aria-label="Account" title={user}>
            <UserRound />
          </MenuButton>
          <MenuItems className="popover end" modal={false}>
            <MenuSection>
              <MenuHeading as="div" className="account">
                <span className="muted">Signed in as</span> {user}
              </MenuHeading>
              <MenuItem as="button" className="option" onClick={leave}>
                Sign out
                <LogOut />
              </MenuItem>
            </MenuSection>
          </MenuItems>
        </Menu>
      </div>
      <div role="status" aria-label="Connection to the server">
        {warning && (
          <p className="banner" data-tone="warn">
            <WifiOff />
            {warning} What you see may be out of date.
          </p>
        )}
      </div>
    </header>
  );
}
