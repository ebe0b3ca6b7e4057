// Clusters unlike the sandbox. These tests alter the server's answers on their way to the page.
import { expect, type Locator, type Page } from "@playwright/test";
import type { Catalog, Environment, Plan, Schema } from "../src/api/types";
import { button, colleague, heading, inspect, link, phase, region, signIn, test, token } from "./rig";

function alter<T>(page: Page, path: string, change: (answer: T) => T) {
  return page.route(path, async (route) => route.fulfill({ json: change((await (await route.fetch()).json()) as T) }));
}

/** Of an element's background, as WCAG defines it. */
async function luminance(element: Locator) {
  const color = await element.evaluate((at) => getComputedStyle(at).backgroundColor);
  const [r = 0, g = 0, b = 0] = (color.match(/\d+/g) ?? []).map((n) => ((Number(n) / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

test("a newer schema, with no prices", async ({ page }) => {
  await alter<Catalog>(page, "/api/v1/catalog", (catalog) => ({
    ...catalog,
    schema: {
      ...catalog.schema,
      properties: {
        ...(catalog.schema as Schema).properties,
        poolSize: { type: "integer", description: "Connections to keep open." },
      },
    },
  }));
  await alter<Plan>(page, "/api/v1/plan", (plan) => ({ ...plan, cost: undefined }));
  await page.goto("/new");
  await signIn(page, "payments");
  await expect(region(page, "Summary").locator(".price")).toHaveText("Unknown");
  await button(page, "More options").click();
  await expect(page.getByLabel("Pool size")).toHaveAccessibleDescription("Connections to keep open.");
  await page.unrouteAll({ behavior: "wait" });
});

test("a stream that falls silent, and a server that never saw the environment", async ({ page }) => {
  const remains: Environment = {
    namespace: "payments",
    name: "old",
    phase: "Deleting",
    team: "",
    parameters: { team: "" },
    protected: false,
    resources: [{ key: "rds-database", kind: "Instance", state: "Deleting" }],
  };
  const snapshots = [[remains], []];
  await page.routeWebSocket(/\/api\/v1\/watch$/, (socket) =>
    socket.send(JSON.stringify({ type: "snapshot", environments: snapshots.shift() })),
  );
  await page.clock.install();
  await page.goto("/environments/payments/old");
  await signIn(page, "payments");
  await expect(page.getByRole("group", { name: "Left to delete" })).toContainText("PostgreSQL server");
  await expect(page.getByText("Gone", { exact: true })).toHaveCount(0);
  await inspect(page, "remains");

  // The next snapshot leaves it out, as it would after a revoked permission.
  await page.clock.fastForward(80_000);
  await expect(heading(page)).toHaveText("Environment not found");
});

test("an overdue environment says when it goes, or why it stays", async ({ page }) => {
  const overdue = {
    namespace: "payments",
    phase: "Ready",
    team: "payments",
    parameters: { ttl: "1h" },
    resources: [],
    expiresAt: "2020-06-01T12:00:00Z",
  };
  const environments = [
    { ...overdue, name: "warned", deletesAt: "2021-06-01T12:00:00Z" },
    { ...overdue, name: "held", expiryHeld: "it is paused" },
  ];
  await page.routeWebSocket(/\/api\/v1\/watch$/, (socket) =>
    socket.send(JSON.stringify({ type: "snapshot", environments })),
  );
  await page.route("**/history", (route) => route.fulfill({ json: { items: [] } }));
  await page.goto("/environments/payments/warned");
  await signIn(page, "payments");
  await expect(region(page, "Expiry")).toContainText(/From .*2021.* it may be deleted/);
  await page.goto("/environments/payments/held");
  await expect(region(page, "Expiry")).toContainText("It will not be deleted while it is paused.");
});

test("a proxy that blocks WebSockets", async ({ page }) => {
  await page.routeWebSocket(/\/api\/v1\/watch$/, (socket) => socket.close());
  await page.goto("/new");
  await page.getByLabel("Access token").fill(token("payments"));
  await page.keyboard.press("Enter");
  await button(page, "Create environment").click();
  await expect(phase(page)).toHaveText("Ready");
  await expect(page.getByRole("banner")).toContainText("asks every few seconds");
  await inspect(page, "polling");
  const name = await heading(page).innerText();
  await button(page, "Delete").click();
  await page.getByLabel("to confirm").fill(name);
  await expect(button(page, "Delete environment")).toBeEnabled();
  await page.keyboard.press("Enter");
  await expect(heading(page)).toHaveText("Environment not found");
  await expect(region(page, "Deleted")).toBeVisible();
});

test("a page that has fallen behind does not delete a namesake", async ({ page }) => {
  await colleague("payments", "POST", "", { team: "payments", name: "twin" });
  const earlier: Environment = {
    namespace: "payments",
    name: "twin",
    uid: "an earlier one",
    team: "payments",
    phase: "Ready",
    parameters: { team: "payments" },
    protected: false,
    resources: [],
  };
  await page.routeWebSocket(/\/api\/v1\/watch$/, (socket) =>
    socket.send(JSON.stringify({ type: "snapshot", environments: [earlier] })),
  );
  await page.goto("/environments/payments/twin");
  await signIn(page, "payments");
  await button(page, "Delete").click();
  await page.getByLabel("Type twin to confirm").fill("twin");
  await expect(page.getByRole("dialog")).toContainText("another has taken its name");
  await expect(button(page, "Delete environment")).toBeDisabled();
  await colleague("payments", "DELETE", "/payments/twin");
});

test("a thousand environments, under claims", async ({ page }) => {
  const environments = Array.from({ length: 1000 }, (_, i): Environment => ({
    namespace: "payments",
    name: `preview-${i}`,
    phase: i % 10 === 0 ? "Failed" : "Ready",
    team: "payments",
    parameters: { team: "payments", tier: "dev" },
    protected: false,
    resources: [],
    database: { id: `db-${i}` },
  }));
  await page.routeWebSocket(/\/api\/v1\/watch$/, (socket) =>
    socket.send(JSON.stringify({ type: "snapshot", environments })),
  );
  await alter<Catalog>(page, "/api/v1/catalog", (catalog) => ({ ...catalog, scope: "claims" }));
  await page.route("**/history", (route) => route.fulfill({ json: { items: [] } }));
  await page.goto("/");
  await signIn(page, "payments");
  await expect(page.getByText("1,000 environments · 900 ready · 100 need attention")).toBeVisible();
  await expect(page.locator("tbody tr")).toHaveCount(100);
  await button(page, "Show more").click();
  await expect(page.locator("tbody tr")).toHaveCount(200);
  await page.getByRole("searchbox").fill("preview-999");
  await link(page, "preview-999").click();
  await expect(button(page, "Edit")).toBeEnabled();
  await expect(link(page, "Clone")).toHaveCount(0);
});

test("a sign-on that the cluster rejects, and a theme chosen by keyboard", async ({ page }) => {
  const signOn = link(page, "Continue with single sign-on");
  await page.goto("/?signInError=rejected");
  await expect(page.getByRole("alert")).toContainText("the cluster does not accept its token");
  await inspect(page, "single-sign-on");

  await button(page, "Theme: system").press("Enter");
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const [option, list] = [
      await luminance(page.locator(".option[data-focus]")),
      await luminance(page.getByRole("listbox")),
    ];
    expect((Math.max(option, list) + 0.05) / (Math.min(option, list) + 0.05)).toBeGreaterThanOrEqual(3);
  }
  await page.keyboard.press("End");
  await expect(page.locator(".option[data-focus]")).toHaveText("Dark");
  await page.keyboard.press("Enter");
  await page.goto("/?q=shop&phase=Ready");
  await expect(signOn).toHaveAttribute("href", "/auth/login?return=%2F%3Fq%3Dshop%26phase%3DReady");
  await expect(heading(page)).toHaveCSS("color-scheme", "dark");
});
