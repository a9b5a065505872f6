import { appendFileSync } from "node:fs";
import { at, lines, node, paidOrders, paymentJoin, source } from "./support/shop";
import { expect, test } from "./support/test";

test("a run shows its ledger, says why a row is unmatched, and gives its rows", async ({ canvas, page }) => {
  await canvas.open(paidOrders);
  await canvas.run();
  await expect(page.locator(".link-label b")).toHaveText(["3 rows", "3 rows"]);
  await canvas.show("paid", "Ledger");
  await canvas.expectTable(canvas.panel.getByRole("table"), [
    "Input|Rows|Matched|Unmatched|Late|Duplicate|Held",
    "orders|3|1|2|0|0|0",
    "payments|3|1|2|0|0|0",
  ]);
  await canvas.show("paid", "Unmatched");
  await canvas.panel.getByRole("cell", { name: "orders.csv:3" }).click();
  await expect(canvas.panel.getByRole("complementary")).toContainText("15m outside the interval");

  expect(await canvas.download("Download")).toEqual({
    name: "paid.csv",
    text: lines("id,currency,ts,order_id,paid", `1,EUR,${at("09:00")},1,10`),
  });
  await canvas.card("payments").click();
  await expect(canvas.panel.locator("th")).toHaveText(["order_id", "paid", "ts"]);
});

test("a live run shows what holds time back, outlasts a reload, and stops", async ({ canvas, page, server }) => {
  const live = { options: { follow: "true" }, time: "ts", delay: "0s" };
  await canvas.open([
    source("orders.csv", live),
    source("payments.csv", live),
    node("interval_join", "paid", ["orders", "payments"], paymentJoin),
  ]);
  await canvas.run("Running");
  await expect(canvas.card("orders")).toContainText("Holds time back");
  await expect(page.locator(".link-label").first()).toHaveText(`3 rows${at("09:50")}`);

  await page.reload();
  appendFileSync(server.path("orders.csv"), lines(`4,EUR,${at("11:00")}`));
  await expect(canvas.panel).toContainText("Time is waiting for payments");
  appendFileSync(server.path("payments.csv"), lines(`4,40,${at("11:05")}`));
  await canvas.expectRows("paid", [
    "id|currency|ts|order_id|paid",
    `1|EUR|${at("09:00")}|1|10`,
    `4|EUR|${at("11:00")}|4|40`,
  ]);
  await canvas.button("Stop").click();
  await canvas.expectRun("Stopped");
});

test("a failed run says where, and the next may skip the bad row", async ({ canvas, page, server }) => {
  server.write({ "counts.csv": lines("n", "1", "many", "3") });
  await canvas.open([source("counts.csv", { columns: [{ name: "n", type: "BIGINT" }] })]);
  await canvas.run("Failed");
  await expect(canvas.panel.getByRole("alert")).toContainText("counts.csv:3");
  await page.getByLabel("Skip bad rows").check();
  await canvas.run();
  await canvas.expectRows("counts", ["n", "1", "3"]);

  await canvas.button("Filter").click();
  await canvas.button("Run").click();
  await expect(page.getByRole("alert")).toContainText("filter_1");
});

test("markup in data and names stays text", async ({ canvas, page, server }) => {
  const markup = "<img src=x id=intruder>";
  server.write({ "notes.csv": lines("<b>note</b>,ts", `${markup},${at("09:00")}`) });
  await canvas.open([
    source("notes.csv"),
    source("rates.csv"),
    {
      ...node("temporal_join", "joined", ["notes", "rates"], {
        condition: 'notes."<b>note</b>" = rates.code',
        keep: ["left_only"],
      }),
      name: markup,
    },
  ]);
  const wizard = await canvas.edit(markup);
  await wizard.field(`notes ${markup}: Unmatched, in the result`).hover();
  await expect(wizard.dialog.getByRole("tooltip")).toContainText(markup);
  await wizard.button("Cancel").click();
  await canvas.run();
  await canvas.expectRows(markup, ["<b>note</b>|ts", `${markup}|${at("09:00")}`]);
  await canvas.show(markup, "Unmatched");
  await canvas.panel.getByRole("cell", { name: markup }).click();
  await expect(canvas.panel.getByRole("complementary")).toContainText(markup);
  await expect(page.locator("#intruder")).toHaveCount(0);
});
