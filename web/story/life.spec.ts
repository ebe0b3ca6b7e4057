import { expect } from "@playwright/test";
import {
  backstage,
  button,
  choose,
  colleague,
  confirmPlan,
  expectLogged,
  heading,
  inspect,
  link,
  loseAnswer,
  phase,
  region,
  signIn,
  tabTo,
  test,
} from "./rig";

const cloudError = `InsufficientCapacity: <img src=x onerror="console.error('ran')"> <b>try later</b>`;

test("the life of an environment", async ({ page, context, complaints }) => {
  const dialog = page.getByRole("dialog");
  const plan = region(dialog, "Plan");
  const database = page.getByRole("group", { name: "Database", exact: true });
  const news = page.getByRole("status", { name: "Phase changes" });
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  const requests: string[] = [];
  page.on("request", (request) => requests.push(`${request.resourceType()} ${new URL(request.url()).pathname}`));

  async function shownValues() {
    await button(page, "Show values").click();
    const shown = (name: string) => region(page, "Connection").locator(`dt:text-is("${name}") + dd code`).innerText();
    return { database: await shown("DATABASE_URL"), cache: await shown("REDIS_URL") };
  }

  await test.step("sign in, to an empty list", async () => {
    await page.goto("/");
    await expect(heading(page)).toHaveText("Sign in to appenv");
    await inspect(page, "sign-in");
    await signIn(page, "payments");
    await expect(page.getByText("Create your first environment")).toBeVisible();
    await inspect(page, "first-run");
  });

  await test.step("fill in the form, and see the cost follow", async () => {
    await link(page, "New environment").click();
    await expect(page.getByRole("combobox", { name: "Team" })).toHaveValue("payments");
    await expect(page.locator(".field:visible > .label")).toHaveText(["Team", "Database size", "Cache nodes"]);
    const price = region(page, "Summary").locator(".price");
    await expect(price).toHaveText(/^\$[1-9].* a month Sample prices$/);
    const forOneNode = await price.textContent();
    await choose(page, "Cache nodes", "2");
    await expect(price).not.toHaveText(forOneNode ?? "");
    await inspect(page, "create");
  });

  await test.step("an error unfolds its field", async () => {
    const [more, name, ttl] = [
      button(page, "More options"),
      page.getByLabel("Name", { exact: true }),
      page.getByLabel("Time to live"),
    ];
    await more.click();
    await name.fill("Not a name");
    await more.click();
    await expect(name).toHaveAttribute("aria-invalid", "true");
    await expect(name).toBeVisible();
    await name.fill("shop");
    await ttl.fill("soon");
    await button(page, "Create environment").click();
    await expect(ttl).toBeFocused();
    await expect(ttl).toHaveAccessibleDescription(/such as 90m/);
    await inspect(page, "create-error");
    await ttl.fill("3d");
  });

  await test.step("create, and watch it become Ready", async () => {
    await button(page, "Create environment").click();
    await expect(phase(page)).toHaveText("Provisioning");
    await expect(heading(page)).toBeFocused();
    await expect(database.getByText("PostgreSQL server")).toBeVisible();
    await inspect(page, "provisioning");
    await expect(phase(page)).toHaveText("Ready");
    await expect(news).toHaveText("shop is Ready.");
    await expect(database).toContainText("db.t3.micro");
    expect(requests.filter((request) => request.startsWith("document"))).toHaveLength(1);
    await inspect(page, "ready");
  });

  await test.step("connect with the values shown", async () => {
    expect(requests.filter((request) => request.endsWith("/connection"))).toEqual([]);
    const values = await shownValues();
    await backstage("write", values);
    await button(page, "Copy DATABASE_URL").click();
    expect(await clipboard()).toBe(values.database);
    await inspect(page, "connection");
    await button(page, "Hide values").click();
    expect(await page.content()).not.toContain(new URL(values.database).password);
  });

  await test.step("resize through a plan", async () => {
    await button(page, "Edit").click();
    await expect(button(dialog, "Apply plan")).toBeDisabled();
    await choose(dialog, "Database size", "Medium");
    await expect(plan).toContainText("Restarts the database, to resize it from db.t3.micro to db.t3.medium.");
    await expect(plan).toContainText(/Monthly cost.*\(\+\$\d/);
    await inspect(page, "edit");
    await button(plan, "1 resource to update").click();
    await expect(plan).toContainText("spec.forProvider.instanceClass");
    await confirmPlan(page, "Apply plan", complaints);
    await expect(database.locator(".tags")).toContainText("db.t3.medium");
    await expect(phase(page)).toHaveText("Ready");
  });

  await test.step("the cloud's error is shown, as text", async () => {
    await backstage("annotate", { environment: "shop", annotation: "fail-update", value: cloudError });
    await button(page, "Edit").click();
    await choose(dialog, "Database size", "Large");
    await confirmPlan(page, "Apply plan", complaints);
    await expect(phase(page)).toHaveText("Degraded");
    await expect(page.getByRole("alert")).toContainText(cloudError);
    await expect(database).toContainText(cloudError);
    await expect(page.locator("main img, main b")).toHaveCount(0);
    await expect(region(page, "Pending changes")).toContainText("db.m5.large");
    await inspect(page, "degraded");
    await button(page.getByRole("alert"), "Details").click();
    await expect(page.getByRole("alert")).toContainText(/rds-database: .*failed to update the resource/);
    await button(page, "Show details").click();
    await expect(database).toContainText("rds-database Instance");
    await inspect(page, "degraded-details", { detailed: true });
    await button(page, "Hide details").click();
    await button(page.getByRole("alert"), "Details").click();
  });

  await test.step("roll back", async () => {
    await button(page, "Roll back to revision 2").click();
    await expect(dialog).toContainText("restores parameters, not data");
    await expect(plan).toContainText(/Database size\s*large to medium/);
    await inspect(page, "roll-back");
    await confirmPlan(page, "Roll back", complaints);
    await expect(region(page, "History")).toContainText("Revision 4 Current");
    await expect(region(page, "History").getByRole("listitem")).toContainText([
      /Revision 4.*large to medium/,
      /Revision 3.*medium to large/,
    ]);
    await backstage("annotate", { environment: "shop", annotation: "fail-update" });
    await expect(phase(page)).toHaveText("Ready");
    await expect(database.locator(".tags")).toContainText("db.t3.medium");
  });

  await test.step("clone, with the data", async () => {
    await link(page, "Clone").click();
    await page.getByLabel("Name", { exact: true }).fill("shop-copy");
    await expect(region(page, "Summary")).toContainText("a month");
    await inspect(page, "clone");
    await button(page, "Create clone").click();
    await expect(heading(page)).toHaveText("shop-copy");
    await expect(phase(page)).toHaveText("Ready");
    await backstage("read", await shownValues());
  });

  await test.step("search, open and extend, by keyboard alone", async () => {
    await page.keyboard.press("/");
    await expect(page.getByRole("searchbox")).toBeFocused();
    await page.keyboard.type("shop aws");
    await expect(page).toHaveURL("/?q=shop+aws");
    await tabTo(page, link(page, "shop"));
    await page.keyboard.press("Enter");
    await expect(heading(page)).toBeFocused();
    await expect(region(page, "Expiry")).toContainText("Expires in 3 days");

    await tabTo(page, button(page, "Extend"));
    await page.keyboard.press("Enter");
    await expect(plan).toContainText("3d to 4d");
    await page.keyboard.press("Escape");
    await expect(button(page, "Extend")).toBeFocused();

    await page.keyboard.press("Enter");
    await tabTo(page, dialog.getByRole("radio", { name: "1 day" }));
    await page.keyboard.press("ArrowRight");
    await expect(plan).toContainText("3d to 10d");
    await inspect(page, "extend");
    await tabTo(page, button(dialog, "Extend"));
    await page.keyboard.press("Enter");
    await expect(region(page, "Expiry")).toContainText("Expires in 10 days");
    // A plan starts from what the function last accepted, and Ready says that it has.
    await expect(phase(page)).toHaveText("Ready");
  });

  await test.step("an extension whose answer is lost is not made twice", async () => {
    await loseAnswer(page, "/payments/shop");
    await button(page, "Extend").click();
    await expect(plan).toContainText("10d to 11d");
    await button(dialog, "Extend").click();
    await expect(plan).toContainText("That may have been your own change");
    await expectLogged(complaints, /ERR_FAILED/);
    await confirmPlan(page, "Extend", complaints);
    await expect(dialog).toHaveCount(0);
    expect((await colleague("payments", "GET", "/payments/shop")).parameters).toMatchObject({ ttl: "11d" });
    await expect(region(page, "Expiry")).toContainText("Expires in 11 days");
  });

  await test.step("reconnect after the server is killed", async () => {
    await link(page, "Environments").click();
    await expect(page.getByRole("searchbox")).toHaveValue("shop aws");
    await page.getByRole("searchbox").clear();
    const banner = page.getByRole("status", { name: "Connection to the server" });
    expect(complaints).toEqual([]);
    await backstage("kill-server");
    await expect(banner).toContainText("Reconnecting");
    await backstage("set", { environment: "shop-copy", parameter: "cacheNodes", json: "3" });
    await inspect(page, "reconnecting");
    await backstage("start-server");
    await expect(banner).toBeEmpty();
    await expect(page.getByRole("row", { name: "shop-copy" })).toContainText("3 nodes");
    // Chromium logs each attempt made while the server was down, or had yet to read the cluster.
    const notUp = /net::ERR_CONNECTION_REFUSED|(Unexpected response code:|status of) 503/;
    expect(complaints.splice(0).filter((line) => !notUp.test(line))).toEqual([]);
  });

  await test.step("filters live in the address", async () => {
    await colleague("payments", "POST", "", {
      name: "ledger",
      team: "payments",
      provider: "gcp",
      tier: "staging",
      cacheSize: "medium",
      cacheNodes: 2,
    });
    await expect(page.getByRole("rowheader")).toHaveCount(3);
    await inspect(page, "list");
    await button(page, "Cloud").press("Enter");
    await expect(page.getByRole("option")).toHaveText(["All", "AWS 2", "Google Cloud 1"]);
    await inspect(page, "list-filter");
    await page.getByRole("option", { name: "Google Cloud" }).click();
    await button(page, "Tier").press("Enter");
    await expect(page.getByRole("option")).toHaveText(["All", "dev 0", "staging 1"]);
    await page.keyboard.press("Escape");
    await link(page, "ledger").click();
    await link(page, "Environments").click();
    await expect(page).toHaveURL("/?provider=gcp");
    await page.reload();
    await expect(page.getByRole("rowheader")).toHaveText([/^ledger/]);
    await page.keyboard.press("Tab");
    await expect(link(page, "Skip to content")).toBeFocused();
    await page.keyboard.press("Enter");
    await expect(heading(page)).toBeFocused();
    await page.getByRole("searchbox").fill("shop");
    await expect(page.getByText("No environment matches")).toBeVisible();
    await inspect(page, "no-match");
    await button(page, "Clear search and filters").click();
  });

  await test.step("a shared link survives signing in, and shows another team nothing", async () => {
    await link(page, "shop").click();
    await button(page, "Copy the link").click();
    const shared = await clipboard();
    await context.clearCookies();
    await page.goto(shared);
    await signIn(page, "search");
    await expect(heading(page)).toHaveText("Environment not found");
    await inspect(page, "not-found");
    const otherTab = await context.newPage();
    await otherTab.goto("/");
    await expect(otherTab.getByRole("banner")).toContainText("Live");
    await button(page, "Account").click();
    await inspect(page, "account");
    await page.getByRole("menuitem", { name: "Sign out" }).click();
    await expect(heading(otherTab)).toHaveText("Sign in to appenv");
    await otherTab.close();
    await signIn(page, "payments");
    await expect(heading(page)).toHaveText("shop");
  });

  await test.step("delete, and see it Deleting until the last part is gone", async () => {
    await backstage("annotate", { environment: "shop", annotation: "fail-delete", value: "busy" });
    await button(page, "Delete").click();
    await expect(plan).toContainText("cannot be undone");
    await dialog.getByLabel("Type shop to confirm").fill("sho");
    await expect(button(dialog, "Delete environment")).toBeDisabled();
    await page.keyboard.type("p");
    await inspect(page, "delete");
    await confirmPlan(page, "Delete environment", complaints);
    await expect(phase(page)).toHaveText("Deleting");
    await expect(page.getByRole("group", { name: "Cache", exact: true })).toContainText("Gone");
    await expect(page.getByRole("alert")).toContainText(
      /The deletion is held up.*Cannot delete the PostgreSQL server: busy/,
    );
    await expect(database).toContainText(/PostgreSQL server.*Error.*Busy/);
    await inspect(page, "deleting");
    await backstage("annotate", { environment: "shop", annotation: "fail-delete" });
    await expect(heading(page)).toHaveText("shop was deleted");
    await inspect(page, "deleted");
    await link(page, "All environments").click();
    await expect(page.getByRole("rowheader")).toHaveText([/^ledger/, /^shop-copy/]);
  });

  await test.step("roll back out of a refusal", async () => {
    await link(page, "shop-copy").click();
    await backstage("set", { environment: "shop-copy", parameter: "dbVersion", json: `"15"` });
    await expect(page.getByRole("alert")).toContainText("Refused");
    await button(page, "Roll back to revision 2").click();
    await expect(plan).toContainText("15");
    await confirmPlan(page, "Roll back", complaints);
    await expect(phase(page)).toHaveText("Ready");
  });

  await test.step("one without a ttl leaves a snapshot, which brings the data back after a reload", async () => {
    await colleague("payments", "DELETE", "/payments/shop-copy");
    await expect(heading(page)).toHaveText("shop-copy was deleted");
    const records = region(page, "Deleted");
    const name = /shop-copy-.*-db-final-[0-9a-f]{8}/;
    await expect(records).toContainText(name);
    await inspect(page, "deleted-snapshot");
    await page.reload();
    await expect(records).toContainText(name);
    await link(page, "All environments").click();
    await link(page, "Deleted environments").click();
    await expect(records.getByRole("listitem").first()).toContainText("by payments-developer");
    await inspect(page, "list-deleted");
    await button(page, "Undelete shop-copy").click();
    await expect(plan).toContainText("starts from the snapshot");
    await inspect(page, "undelete");
    await confirmPlan(page, "Undelete", complaints);
    await expect(phase(page)).toHaveText("Ready");
    await backstage("read", await shownValues());
  });
});
