// Add-ons: their forms, their graph, a failure and an approval. The sandbox simulates their Jobs.
import { expect } from "@playwright/test";
import { button, checkbox, colleague, confirmPlan, inspect, phase, region, signIn, test } from "./rig";

test("an application's add-ons", async ({ page, complaints }) => {
  const dialog = page.getByRole("dialog");
  const card = region(page, "Add-ons");
  const node = (name: string) => card.getByRole("listitem", { name, exact: true });
  const group = (name: string) => page.getByRole("group", { name, exact: true });

  await test.step("choose them, in forms from their schemas", async () => {
    await page.goto("/new");
    await signIn(page, "search");
    await expect(group("Add-ons")).toBeHidden();
    await button(page, "More options").click();
    await page.getByLabel("Name", { exact: true }).fill("catalogue");
    await expect(checkbox(page, "Add-ons", "secret")).toHaveCount(0);
    for (const name of ["migrate", "seed", "report"]) await checkbox(page, "Add-ons", name).check();
    await expect(group("migrate")).toContainText("image is required");
    await group("migrate").getByLabel("image").fill("shop:1");
    await group("migrate").getByLabel("Batch size").fill("0");
    await expect(group("migrate")).toContainText("Use 1 or more.");
    await group("migrate").getByLabel("Batch size").fill("${database.port}");
    await group("seed").getByLabel("Values").fill('{"image": "seed:1", "note": "<b>bold</b>"}');
    await checkbox(group("seed"), "After", "migrate").check();
    await checkbox(group("migrate"), "After", "seed").check();
    await expect(region(page, "Summary")).toContainText("migrate -> seed -> migrate");
    await checkbox(group("migrate"), "After", "seed").uncheck();
    await expect(region(page, "Summary")).toContainText("Runs the add-on seed, after migrate.");
    await inspect(page, "addons-form");
    await button(page, "Create environment").click();
  });

  await test.step("watch them run, and approve one", async () => {
    await expect(node("migrate")).toContainText("Ready");
    await expect(node("report")).toContainText("Skipped");
    await expect(node("seed")).toContainText("Waiting");
    await expect(card).toContainText("before-migrate-1");
    await inspect(page, "addons-waiting");
    await button(card, "Review and approve seed").click();
    await confirmPlan(page, "Approve", complaints);
    await expect(phase(page)).toHaveText("Ready");
    await expect(card).toContainText("2 of 2 ready");
  });

  await test.step("a failure is shown, and run again", async () => {
    await button(card, "Edit add-ons").click();
    await group("migrate").getByLabel("image").fill("shop:broken");
    await expect(region(dialog, "Plan")).toContainText("A snapshot of the database is taken first.");
    await expect(region(dialog, "Plan").getByRole("term")).toHaveText(["migrate: image"]);
    await inspect(page, "addons-edit");
    await confirmPlan(page, "Apply plan", complaints);
    await expect(node("migrate")).toContainText("Failed");
    await expect(phase(page)).toHaveText("Degraded");
    await inspect(page, "addons-failed");
    await button(card, "Run again migrate").click();
    await confirmPlan(page, "Run again", complaints);
    await expect(card).toContainText("before-migrate-3");
  });

  await test.step("unticking one leaves the others' values", async () => {
    await expect(node("migrate")).toContainText("Failed");
    await button(card, "Edit add-ons").click();
    await checkbox(dialog, "Add-ons", "report").uncheck();
    await confirmPlan(page, "Apply plan", complaints);
    await expect(node("report")).toHaveCount(0);
    expect((await colleague("search", "GET", "/search/catalogue")).parameters.addons).toEqual({
      migrate: { values: { image: "shop:broken", batch: "${database.port}" } },
      seed: { values: { image: "seed:1", note: "<b>bold</b>" }, after: ["migrate"] },
    });
  });
  await page.goto("about:blank");
  await colleague("search", "DELETE", "/search/catalogue");
});
