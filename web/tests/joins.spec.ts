// Each join is built on an empty canvas with the mouse, run, and found again after a reload.

import type { CanvasPage } from "./support/CanvasPage";
import { at } from "./support/shop";
import { expect, test } from "./support/test";

async function startJoin(canvas: CanvasPage, title: string, inputs: [file: string, port?: string][]) {
  const initialName = `${title.toLowerCase().replace(" ", "_")}_1`;
  await canvas.open([]);
  for (const [index, [file]] of inputs.entries()) await canvas.addSource(file, 120 + index * 150);
  await canvas.drag(title, 600, 220);
  for (const [file, port] of inputs) await canvas.connect(file.replace(".csv", ""), initialName, port);
  await expect(canvas.card(initialName).getByRole("img", { name: "Has a problem" })).toBeVisible();
  const wizard = await canvas.edit(initialName);
  await wizard.field("Node name").fill("joined");
  return wizard;
}

async function expectResultBeforeAndAfterReload(canvas: CanvasPage, rows: string[]) {
  await canvas.wizard.configure();
  await canvas.expectConfigured("joined");
  await canvas.run();
  await canvas.expectRows("joined", rows);
  await canvas.expectSaved();
  const drawing = () =>
    canvas.cards.evaluateAll((cards) => cards.map((card) => [card.ariaLabel, card.style.transform]));
  const [before, links] = [await drawing(), await canvas.links.count()];

  await canvas.page.reload();
  await canvas.expectConfigured("joined");
  expect(await drawing()).toEqual(before);
  await expect(canvas.links).toHaveCount(links);
  await canvas.expectRun("Finished");
  await canvas.run();
  await canvas.expectRows("joined", rows);
}

test("an interval join", async ({ canvas }) => {
  const wizard = await startJoin(canvas, "Interval join", [
    ["orders.csv", "Left"],
    ["payments.csv", "Right"],
  ]);
  await wizard.next("Join condition");
  await expect(wizard.button("Next")).toBeDisabled();
  await wizard.choose("Property from orders", "id");
  await expect(wizard.field("Property from payments").locator("option:not([hidden])")).toHaveText(["order_id", "paid"]);
  await wizard.match("id", "order_id");
  await expect(wizard.dialog.getByRole("textbox")).toHaveText("orders.id = payments.order_id");
  await wizard.next("Time condition");
  await wizard.setDuration("Offset to the end", 30, "minutes");
  await wizard.next("Matching criteria");
  await wizard.dialog.getByText("Each unmatched event of orders").click();
  await expect(wizard.dialog.getByRole("status")).toHaveText("Inclusive left join");
  await wizard.next("Output properties");
  await wizard.rename("payments.ts", "paid_at");

  await expectResultBeforeAndAfterReload(canvas, [
    "id|currency|ts|order_id|paid|paid_at",
    `1|EUR|${at("09:00")}|1|10|${at("09:10")}`,
    `2|GBP|${at("09:20")}|NULL|NULL|NULL`,
    `3|EUR|${at("09:50")}|NULL|NULL|NULL`,
  ]);
});

test("a window join", async ({ canvas }) => {
  const wizard = await startJoin(canvas, "Window join", [["orders.csv"], ["payments.csv"]]);
  await wizard.next("Join condition");
  await wizard.match("id", "order_id");
  await wizard.next("Time condition");
  await wizard.setDuration("Window duration", 2, "hours");
  await wizard.answer("Rolling windows", "Yes");
  await wizard.setDuration("Offset between windows", 1, "hours");
  await wizard.next("Matching criteria");
  await wizard.next("Output properties");
  for (const origin of ["orders.ts", "payments.ts"]) await wizard.remove(origin);

  await expectResultBeforeAndAfterReload(canvas, [
    "id|currency|order_id|paid|window_start|window_end",
    `1|EUR|1|10|${at("08:00")}|${at("10:00")}`,
    `1|EUR|1|10|${at("09:00")}|${at("11:00")}`,
    `2|GBP|2|20|${at("09:00")}|${at("11:00")}`,
  ]);
});

test("a temporal join", async ({ canvas }) => {
  const wizard = await startJoin(canvas, "Temporal join", [
    ["rates.csv", "Main"],
    ["orders.csv", "Supplementary"],
  ]);
  await wizard.choose("Main source", "orders");
  await expect(wizard.field("Event time of rates")).toHaveValue("rates.since");
  await wizard.next("Join condition");
  await wizard.match("currency", "code");
  await wizard.next("Matching criteria");
  await expect(wizard.field("Join type").getByRole("checkbox")).toHaveCount(2);
  await wizard.dialog.getByText("Each unmatched event of orders").click();
  await wizard.next("Output properties");

  await expectResultBeforeAndAfterReload(canvas, [
    "id|currency|ts|code|rate|since",
    `1|EUR|${at("09:00")}|EUR|2|${at("08:00")}`,
    `2|GBP|${at("09:20")}|NULL|NULL|NULL`,
    `3|EUR|${at("09:50")}|EUR|3|${at("09:30")}`,
  ]);
});

test("an aggregate join of three branches", async ({ canvas }) => {
  const wizard = await startJoin(canvas, "Aggregate join", [
    ["orders.csv", "Inputs"],
    ["payments.csv", "Inputs"],
    ["refunds.csv"],
  ]);
  await wizard.next("Branches");
  const branches = [
    { input: "orders", name: "n", key: "id", aggregator: "Count", value: "", empty: "0" },
    { input: "payments", name: "paid", key: "order_id", aggregator: "Sum", value: "paid", empty: "0" },
    { input: "refunds", name: "back", key: "order_id", aggregator: "Maximum", value: "back", empty: "NULL" },
  ];
  for (const { input, name, key, aggregator, value, empty } of branches) {
    const branch = wizard.dialog.getByRole("group", { name: input });
    await branch.getByRole("button", { name: "Properties and functions" }).first().click();
    await branch
      .getByRole("listbox")
      .getByRole("option", { name: `${input}.${key}` })
      .click();
    await wizard.field("Input expression", branch).fill(value);
    await wizard.field("Branch name", branch).fill(name);
    await wizard.choose("Aggregator", aggregator, branch);
    await wizard.choose("Value for no events", empty, branch);
  }
  await wizard.next("Window and output");
  await wizard.setDuration("Window length", 25, "minutes");
  await wizard.field("Output name").fill("recent");

  const result = (clock: string, key: number, n: number, paid: number, back: number | null) =>
    `${at(clock)}|${JSON.stringify({ key, n, paid, back })}`;
  await expectResultBeforeAndAfterReload(canvas, [
    "event_time|recent",
    result("09:00", 1, 1, 0, null),
    result("09:10", 1, 1, 10, null),
    result("09:20", 2, 1, 0, null),
    result("09:30", 1, 0, 10, 4),
    result("09:50", 3, 1, 0, null),
    result("10:05", 2, 0, 20, null),
    result("10:10", 9, 0, 90, null),
  ]);
});
