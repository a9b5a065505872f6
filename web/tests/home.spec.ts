import { execFileSync } from "node:child_process";
import { program } from "./support/server";
import { at, lines, paidOrders } from "./support/shop";
import { expect, test } from "./support/test";

test("a flow is made, renamed and deleted", async ({ canvas, page, server }) => {
  await page.goto(server.address);
  await canvas.button("New flow").click();
  await page.getByLabel("Flow name").fill("a/b");
  await canvas.button("Create").click();
  await expect(page.getByRole("alert")).toBeVisible();
  await page.getByLabel("Flow name").fill("My flow");
  await canvas.button("Create").click();
  await canvas.button("Source").click();
  const wizard = await canvas.edit("source_1");
  await wizard.choose("From the examples", "rates.csv");
  await expect(wizard.field("Sample rows")).toContainText("EUR");
  await wizard.configure();
  await page.getByRole("link", { name: "Tenon" }).click();

  await canvas.button("Rename My flow").click();
  await page.getByLabel("Flow name").fill("Rates");
  await canvas.button("Rename").click();
  await canvas.button("Delete Rates").click();
  expect(server.readFlow("Rates").nodes).toMatchObject([{ name: "rates", settings: { time: "ts" } }]);
  await canvas.button("Delete").click();
  await expect(page.getByText("No flows yet")).toBeVisible();
});

test("every example runs", async ({ canvas, page, server }) => {
  await page.goto(server.address);
  const examples = page.getByLabel("Examples").getByRole("button");
  await expect(examples).not.toHaveCount(0);
  for (const example of await examples.all()) {
    await example.click();
    await canvas.run();
    await expect(canvas.panel.locator("tbody tr")).not.toHaveCount(0);
    await page.goBack();
  }
});

test("an exported flow can be imported, and it and its SQL run alike", async ({ canvas, page, server }) => {
  await canvas.open(paidOrders);
  const flow = await canvas.download("Export flow");
  await canvas.button("Show SQL").click();
  await expect(page.getByRole("dialog")).toContainText("BETWEEN orders.ts AND orders.ts + 30m");
  const sql = await canvas.download("Export SQL");
  for (const { name, text } of [flow, sql]) {
    server.write({ [`exported-${name}`]: text });
    const rows = execFileSync(program(), ["run", server.path(`exported-${name}`), "--format", "csv"], {
      encoding: "utf8",
    });
    expect(rows).toBe(lines("id,currency,ts,order_id,paid", `1,EUR,${at("09:00")},1,10`));
  }

  await page.goto(`${server.address}#`);
  const importText = (text: string) =>
    page
      .locator("input[type=file]")
      .setInputFiles({ name: flow.name, mimeType: "application/json", buffer: Buffer.from(text) });
  await importText('{"nodes": 5}');
  await expect(page.getByRole("alert")).toBeVisible();
  await importText(flow.text);
  await canvas.expectConfigured("paid");
  expect(server.readFlow("test 2")).toEqual(server.readFlow("test"));
});
