// A rollout as an administrator and a team see it.
import { expect } from "@playwright/test";
import { backstage, button, colleague, inspect, link, phase, region, signIn, test } from "./rig";

test("an administrator follows a rollout, and pauses it", async ({ page, browser }) => {
  await colleague("payments", "POST", "", { team: "payments", name: "pilot", services: ["cache"], cacheNodes: 1 });
  const member = await (await browser.newContext()).newPage();
  await member.goto("/environments/payments/pilot");
  await signIn(member, "payments");
  await expect(phase(member)).toHaveText("Ready");
  await expect(link(member, "Rollout")).toHaveCount(0);

  await page.goto("/");
  await signIn(page, "admin");
  await link(page, "Rollout").click();
  await expect(page.getByRole("main")).toContainText("There has been no rollout");

  const paused = backstage("start-rollout", { environment: "pilot" });
  const first = region(page, "Waves").getByRole("listitem").first();
  await Promise.race([paused, expect(first).toContainText("Soaking")]);
  await expect(first).toContainText("1 of 1 on the canary");
  await expect(region(member, "Details")).toContainText("Canary");
  await inspect(page, "rollout", { detailed: true });

  await button(page, "Pause").click();
  await expect(phase(page)).toHaveText("Paused");
  await paused;
  await backstage("abort-rollout");
  await expect(phase(page)).toHaveText("Aborted");
  await expect(region(member, "Details")).not.toContainText("Canary");
  await member.context().close();
  await colleague("payments", "DELETE", "/payments/pilot");
});
