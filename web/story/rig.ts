import { join } from "node:path";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import axe from "axe-core";
import type { Environment } from "../src/api/types";

function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run these tests with: go test -tags e2e ./test/portal`);
  return value;
}

export const token = (team: "payments" | "search" | "admin") => setting(`APPENV_TOKEN_${team.toUpperCase()}`);

/** Asks test/portal for what a browser cannot do, such as killing the server. */
export async function backstage(action: string, values: Record<string, string> = {}) {
  const response = await fetch(`${setting("APPENV_BACKSTAGE")}/${action}`, {
    method: "POST",
    body: new URLSearchParams(values),
  });
  if (!response.ok) throw new Error(`Cannot ${action}: ${await response.text()}`);
}

/** Calls the API as a colleague in the same team would. */
export async function colleague(team: "payments" | "search", method: string, path: string, body?: object) {
  const response = await fetch(`${setting("APPENV_URL")}/api/v1/environments${path}`, {
    method,
    headers: { Authorization: `Bearer ${token(team)}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`Cannot ${method} ${path}: ${await response.text()}`);
  return (await response.json()) as Environment & { total?: number };
}

/** `complaints` collects console errors and requests to other sites. Any left at the end fail the test. */
export const test = base.extend<{ complaints: string[] }>({
  complaints: [
    async ({ context, baseURL }, run) => {
      const complaints: string[] = [];
      context.on("console", (message) => {
        // An edit can overtake a request for a plan, and the page then asks again.
        const overtaken = message.location().url.endsWith("/api/v1/plan") && /status of 4(09|12)/.test(message.text());
        if (message.type() === "error" && !overtaken) complaints.push(message.text());
      });
      context.on("weberror", (error) => complaints.push(String(error.error())));
      context.on("request", (request) => {
        const ours = [String(baseURL), setting("APPENV_ISSUER")];
        if (!ours.some((url) => request.url().startsWith(`${url}/`))) complaints.push(`A request to ${request.url()}`);
      });
      await run(complaints);
      expect(complaints).toEqual([]);
    },
    { auto: true },
  ],
});

/** Takes out the line that Chromium itself logs for a request that the test made fail. */
export async function expectLogged(complaints: string[], line: RegExp) {
  await expect.poll(() => complaints).toEqual([expect.stringMatching(line)]);
  complaints.length = 0;
}

/** Confirms the open dialog. If the cloud has just moved on, so that the plan is refused as stale, it confirms the new one. */
export async function confirmPlan(page: Page, name: string, complaints: string[]) {
  // One dialog may lead to another.
  const dialog = page.getByRole("dialog").filter({ has: button(page, name) });
  await expect(dialog).toHaveCount(1);
  for (let tries = 0; tries < 4 && (await dialog.count()) > 0; tries++) {
    await button(dialog, name).click();
    await expect.poll(async () => complaints.length > 0 || (await dialog.count()) === 0).toBe(true);
    if (complaints.length > 0) await expectLogged(complaints, /status of 4(09|12)/);
  }
  await expect(dialog).toHaveCount(0);
}

/** Matches a request that applies a plan. */
export const changeOf = (path: string) => (url: URL) =>
  url.pathname === `/api/v1/environments${path}` && Boolean(url.searchParams.get("plan"));

/** Lets the next such request reach the server, and drops its answer. */
export function loseAnswer(page: Page, path: string) {
  return page.route(
    changeOf(path),
    async (route) => {
      await route.fetch();
      await route.abort();
    },
    { times: 1 },
  );
}

export async function signIn(page: Page, team: "payments" | "search" | "admin") {
  await page.getByLabel("Access token").fill(token(team));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("banner")).toContainText("Live");
}

/** Needs `ignoreHTTPSErrors`, since the identity provider signs its own certificate. */
export async function signOn(page: Page, teams: string) {
  await backstage("sign-on", { user: "ada", teams, lifetime: "1h" });
  await link(page, "Continue with single sign-on").click();
  await expect(page.getByRole("banner")).toContainText("Live");
}

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole("button", { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole("link", { name, exact: true });
export const region = (within: Page | Locator, name: string) => within.getByRole("region", { name, exact: true });
export const heading = (page: Page) => page.getByRole("heading", { level: 1 });
export const phase = (page: Page) => page.locator(".title .state");

/** A name matches from the start of a word, so that "Large" is not "Xlarge". */
export function choose(within: Page | Locator, group: string, wanted: string | RegExp) {
  const name = typeof wanted === "string" ? new RegExp(`\\b${wanted}`, "i") : wanted;
  return within.getByRole("radiogroup", { name: group }).getByRole("radio", { name }).click();
}

export const checkbox = (within: Page | Locator, group: string, name: string) =>
  within.getByRole("group", { name: group, exact: true }).getByRole("checkbox", { name });

/** Presses Tab until the target has the focus. */
export async function tabTo(page: Page, target: Locator) {
  for (let presses = 0; presses < 30; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  throw new Error(`Tab never reaches ${target.toString()}`);
}

/** Field paths, resource keys, annotations and the providers' wrapping of errors. */
const jargon =
  /\b(spec|status|restoreFrom)\.\w|\b(db|cache|deletion|restore|max)[A-Z]\w+|\bttl\b|(?<![\w-])(rds-database|rds-replica-\d|redis-cache|sql-instance|db-subnets|connection-secret)|approve-changes|\w+ failed: |\[\{0/g;

/** Checks the page with axe in light and dark, that it fits a phone, and that it speaks plainly unless `detailed`. */
export async function inspect(page: Page, name: string, { detailed = false } = {}) {
  if (!detailed) expect.soft((await page.locator("body").innerText()).match(jargon), `jargon in ${name}`).toBeNull();
  const folder = process.env.APPENV_SCREENSHOTS;
  const photograph = async (variant: string) => {
    if (!folder) return;
    const fullPage = (await page.getByRole("dialog").count()) === 0;
    if (fullPage) await page.evaluate(() => window.scrollTo(0, 0));
    await page.screenshot({ path: join(folder, `${name}-${variant}.png`), fullPage });
  };

  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const findings = await page.evaluate(async () => {
      // Preloading would fetch the stylesheet again, from script.
      const { violations } = await (window as unknown as { axe: typeof axe }).axe.run({
        resultTypes: ["violations"],
        preload: false,
      });
      return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary ?? ""}`));
    });
    expect.soft(findings, `axe on ${name}, ${colorScheme}`).toEqual([]);
    await photograph(colorScheme);
  }

  const wide = page.viewportSize();
  await page.setViewportSize({ width: 375, height: 760 });
  expect
    .soft(await page.evaluate(() => document.documentElement.scrollWidth), `the width of ${name}`)
    .toBeLessThanOrEqual(375);
  await photograph("narrow");
  await page.emulateMedia({ colorScheme: "dark" });
  await photograph("narrow-dark");
  await page.emulateMedia({ colorScheme: "light" });
  if (wide) await page.setViewportSize(wide);
}
