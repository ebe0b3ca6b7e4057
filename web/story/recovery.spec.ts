// Rotation, snapshots, a restore under the same Secret, and a release.
import { expect } from "@playwright/test";
import {
  backstage,
  button,
  choose,
  colleague,
  confirmPlan,
  heading,
  inspect,
  link,
  phase,
  region,
  signIn,
  test,
  token,
} from "./rig";

test.use({ timezoneId: "Asia/Kolkata" });

async function valuesOf(name: string) {
  return (await colleague("search", "GET", `/search/${name}/connection`)) as unknown as Record<string, string>;
}

test("a leaked password and a bad migration", async ({ page, complaints }) => {
  const plan = region(page, "Plan");
  await colleague("search", "POST", "", { team: "search", name: "index" });
  await page.goto("/environments/search/index");
  await signIn(page, "search");
  await expect(phase(page)).toHaveText("Ready");
  await expect(button(page, "Release")).toHaveCount(0);
  const first = await valuesOf("index");

  await test.step("revoke", async () => {
    await expect(region(page, "Passwords")).toContainText("Never");
    await button(page, "Rotate").click();
    await expect(plan).toContainText("works until the next rotation");
    await choose(page, "The present passwords", "Are revoked");
    await expect(plan).toContainText("Every earlier password");
    await inspect(page, "rotate");
    await button(page, "Show plan").click();
    await confirmPlan(page, "Rotate and revoke", complaints);
    await expect(region(page, "Passwords")).toContainText("Earlier ones revoked");
    await expect(phase(page)).toHaveText("Ready");
    expect((await valuesOf("index")).PGPASSWORD).not.toBe(first.PGPASSWORD);
  });

  const own = await valuesOf("index");
  await backstage("write", { database: own.DATABASE_URL ?? "", cache: own.REDIS_URL ?? "" });
  const written = Date.now() + 1000;

  await test.step("take a snapshot", async () => {
    await button(page, "Take a snapshot").click();
    await page.getByLabel("Label").fill("before-v2");
    await expect(plan).toContainText("Takes the snapshot before-v2");
    await confirmPlan(page, "Take snapshot", complaints);
    await expect(region(page, "Backups")).toContainText(/before-v2\s*(just now|1 minute)/);
    await inspect(page, "backups");
  });

  await test.step("restore to a moment, in the reader's zone", async () => {
    await button(page, "Restore").click();
    await page.getByLabel("Time", { exact: true }).fill("2001-01-01T00:00:01");
    await expect(plan).toContainText("is before the oldest backup");
    const inKolkata = new Date(written + 5.5 * 3_600_000).toISOString().slice(0, 19);
    await page.getByLabel("Time", { exact: true }).fill(inKolkata.replace(/:00$/, ""));
    await expect(plan).toContainText("Nothing changes for the applications of index");
    await inspect(page, "restore-moment");
    await confirmPlan(page, "Make the copy", complaints);
    await expect(heading(page)).toHaveText("index-restored");
    await expect(phase(page)).toHaveText("Ready");
    await backstage("read", { database: (await valuesOf("index-restored")).DATABASE_URL ?? "" });
    await inspect(page, "restored");
  });

  await test.step("swap it in, and back", async () => {
    await button(page, "Swap it in").click();
    await expect(plan).toContainText("Neither is deleted");
    await inspect(page, "swap");
    await confirmPlan(page, "Swap", complaints);
    await expect(page.getByText("Its database is used by index")).toBeVisible();
    expect((await valuesOf("index")).DATABASE_URL).toBe((await valuesOf("index-restored")).DATABASE_URL);

    await page.goto("/environments/search/index");
    await expect(link(page, "index-restored")).toBeVisible();
    await inspect(page, "swapped");
    await button(page, "Swap back").click();
    await confirmPlan(page, "Swap", complaints);
    await expect(link(page, "index-restored")).toHaveCount(0);
    expect(await valuesOf("index")).toEqual(own);
  });
  await colleague("search", "DELETE", "/search/index-restored");
  await colleague("search", "DELETE", "/search/index");
});

test("an administrator releases an environment", async ({ page, complaints }) => {
  await colleague("search", "POST", "", { team: "search", name: "legacy", services: ["database"] });
  await page.goto("/environments/search/legacy");
  await page.getByLabel("Access token").fill(token("admin"));
  await page.keyboard.press("Enter");
  await expect(phase(page)).toHaveText("Ready");
  await button(page, "Release").click();
  await expect(region(page, "Plan")).toContainText("leaves the database running");
  await inspect(page, "release");
  await button(page, "Release environment").click();
  await expect(heading(page)).toHaveText("legacy was released");
  expect(complaints).toEqual([]);
});

test("a final snapshot that only the browser remembers is still offered", async ({ page }) => {
  const snapshot = "old-db-final-0a1b2c3d";
  const kept = { namespace: "search", name: "old", provider: "aws", parameters: { team: "search" }, snapshot };
  await page.addInitScript((one) => localStorage.setItem("appenv.snapshots", JSON.stringify([one])), {
    ...kept,
    deletedAt: "2026-01-01T00:00:00Z",
    user: "search-developer",
  });
  await page.goto("/");
  await signIn(page, "search");
  await expect(region(page, "Final snapshots")).toContainText(snapshot);
  await link(page, "Restore old").click();
  await expect(heading(page)).toHaveText("Restore old");
  await expect(region(page, "Summary")).toContainText("Copy of");
});
