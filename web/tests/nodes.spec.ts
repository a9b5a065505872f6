import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { at, lines, node, source } from "./support/shop";
import { expect, test } from "./support/test";

test("unpack, filter and transform, into a file", async ({ canvas, server }) => {
  await canvas.open([
    source("carts.jsonl"),
    node("unpack", "items", ["carts"]),
    node("filter", "some", ["items"]),
    node("transform", "loud", ["some"]),
  ]);
  await expect(canvas.card("some").getByRole("img", { name: "Waits" })).toBeVisible();
  const wizard = await canvas.edit("items");
  await wizard.next("Array");
  await wizard.choose("Array to unpack", "items");
  await wizard.field("Name of each element").fill("item");
  await wizard.configure();

  await canvas.edit("some");
  await wizard.next("Condition");
  await wizard.choose("Property", "customer.city");
  await wizard.field("Value").fill("Oslo");
  await wizard.button("Add to expression").click();
  await expect(wizard.field("Sample")).toContainText("A sample of 2 rows");
  await wizard.configure();

  await canvas.edit("loud");
  await wizard.next("New properties");
  await wizard.button("Add property").click();
  await wizard.field("Expression").fill("upper(some.item)");
  await wizard.field("Name").fill("shout");
  await wizard.next("Output properties");
  for (const origin of ["some.customer", "some.ts"]) await wizard.remove(origin);
  await wizard.configure();

  await canvas.drag("Destination", 960, 500);
  await canvas.connect("loud", "destination_1");
  await canvas.edit("destination_1");
  await wizard.field("Node name").fill("shouts");
  await wizard.configure();
  await canvas.run();
  const text = lines("id,item,shout", "1,saw,SAW", "1,glue,GLUE");
  expect(server.read("results/shouts.csv")).toBe(text);
  expect(await canvas.download("Download")).toEqual({ name: "shouts.csv", text });
});

test("combine, aggregate and SQL", async ({ canvas }) => {
  await canvas.open([
    source("payments.csv"),
    source("refunds.csv"),
    node("combine", "money", []),
    node("aggregate", "hourly", ["money"]),
    node("sql", "query", ["hourly"]),
  ]);
  const wizard = await canvas.edit("money");
  for (const name of ["payments", "refunds"]) await wizard.field(name).check();
  await wizard.configure();

  await canvas.edit("hourly");
  await wizard.next("Time window");
  await wizard.setDuration("Window duration", 1, "hours");
  await wizard.next("Aggregates");
  await wizard.field("order_id").check();
  await wizard.button("Add aggregate").click();
  await wizard.field("Input expression").fill("coalesce(paid, -back)");
  await wizard.field("Name").fill("net");
  await wizard.configure();

  await canvas.edit("query");
  await wizard.next("Query");
  await wizard.dialog.getByRole("textbox").fill("SELECT window_start, order_id, net FROM hourly WHERE net < 50");
  await wizard.configure();
  await canvas.run();
  await canvas.expectRows("query", ["window_start|order_id|net", `${at("09:00")}|1|6`, `${at("10:00")}|2|20`]);
});

for (const kind of ["latest_join", "keyed_join"] as const) {
  test(`a ${kind.replace("_", " ")}`, async ({ canvas }) => {
    await canvas.open([
      source("orders.csv"),
      source("currencies.csv", { primary_key: ["code"] }),
      node(kind, "named", ["orders", "currencies"]),
    ]);
    const wizard = await canvas.edit("named");
    await wizard.next("Join condition");
    await wizard.match("currency", "code");
    await wizard.configure();
    await canvas.run();
    await canvas.expectRows("named", [
      "id|currency|ts|code|title",
      `1|EUR|${at("09:00")}|EUR|Euro`,
      `3|EUR|${at("09:50")}|EUR|Euro`,
    ]);
  });
}

test("a lookup in a SQLite table that a destination wrote", async ({ canvas, page }) => {
  const useTable = async (label: string) => {
    await canvas.wizard.answer(label, "SQLite");
    await canvas.wizard.field("Database file").fill("shop.db");
    await canvas.wizard.field("Table").fill("currencies");
  };
  await canvas.open([source("currencies.csv"), node("destination", "stored", ["currencies"])]);
  const wizard = await canvas.edit("stored");
  await useTable("Write to");
  await wizard.field("code").check();
  await wizard.configure();
  await canvas.run();
  await canvas.expectSaved();

  await page.goto("about:blank");
  await canvas.open([source("orders.csv"), node("source", "names", []), node("lookup", "named", ["orders", "names"])]);
  await canvas.edit("names");
  await useTable("Read from");
  await wizard.configure();
  await canvas.edit("named");
  await wizard.setDuration("Remember each answer for", 5, "minutes");
  await wizard.next("Join condition");
  await wizard.match("currency", "code");
  await wizard.next("Matching criteria");
  await wizard.dialog.getByText("Each pair").click();
  await wizard.dialog.getByText("Each unmatched event of orders").click();
  await wizard.configure();
  await canvas.run();
  await canvas.expectRows("named", ["id|currency|ts", `2|GBP|${at("09:20")}`]);
});

test("a lookup in a web service", async ({ canvas }) => {
  const service = createServer(({ url }, response) =>
    response.writeHead(url === "/GBP" ? 200 : 404).end('{"title": "Pound"}'),
  );
  await once(service.listen(0, "127.0.0.1").unref(), "listening");
  await canvas.open([
    source("orders.csv"),
    node("source", "names", []),
    node("lookup", "named", ["orders", "names"], { condition: "orders.currency = names.code" }),
  ]);
  const wizard = await canvas.edit("names");
  await wizard.answer("Read from", "HTTP");
  await wizard
    .field("URL, with columns in braces")
    .fill(`http://127.0.0.1:${(service.address() as AddressInfo).port}/{code}`);
  for (const name of ["code", "title"]) {
    await wizard.button("Add column").click();
    await wizard.field("Name").last().fill(name);
  }
  await wizard.configure();
  await canvas.run();
  await canvas.expectRows("named", ["id|currency|ts|code|title", `2|GBP|${at("09:20")}|GBP|Pound`]);
  service.close();
});

test("an address reaches the server only when its field is left", async ({ canvas, page }) => {
  await canvas.open([node("source", "prices", [])]);
  const wizard = await canvas.edit("prices");
  const checks: string[] = [];
  await page.route("**/api/{check,sample}", async (route) => {
    checks.push(route.request().postData() ?? "");
    await route.abort();
  });
  await wizard.answer("Read from", "Kafka");
  await wizard.field("Brokers").fill("half-typed");
  await expect.poll(() => checks.join()).toContain("kafka");
  await wizard.field("Brokers").fill("whole");
  await wizard.field("Topic").click();
  await expect.poll(() => checks.join()).toContain("whole");
  expect(checks.join()).not.toContain("half-typed");
});

test("a source takes a glob, further options and declared columns", async ({ canvas, server }) => {
  server.write({ "part1.csv": lines("id,note", "1,-"), "part2.csv": lines("id,note", "2,fine") });
  await canvas.open([node("source", "parts", [])]);
  const wizard = await canvas.edit("parts");
  await wizard.field("Path in the workspace").fill("part*.csv");
  await wizard.dialog.getByText("Further options").click();
  await wizard.button("Add option").click();
  await wizard.field("Option").fill("nulls");
  await wizard.field("Value").fill('["-", "?"]');
  await wizard.next("Columns");
  await wizard.button("Declare these").click();
  await wizard.field("Type").first().fill("DECIMAL(4, 1)");
  await wizard.configure();
  await canvas.run();
  await canvas.expectRows("parts", ["id|note", "1.0|NULL", "2.0|fine"]);
});

test("an upload goes in pieces, and replaces a file only when told to", async ({ canvas, server }) => {
  const large = lines("id,ts") + lines(`1,${at("09:00")}`).repeat(250_000);
  const upload = (text: string) =>
    canvas.page
      .locator("input[type=file]")
      .setInputFiles({ name: "big.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  await canvas.open([node("source", "source_1", [])]);
  const wizard = await canvas.edit("source_1");
  await upload(large);
  await expect(wizard.field("Node name")).toHaveValue("big");
  await wizard.goTo("Time and key");
  await expect(wizard.field("Event time")).toHaveValue("ts");
  await wizard.configure();
  await canvas.run();
  await expect(canvas.panel).toContainText("The first 1,000 of 250,000 rows");

  await canvas.edit("big");
  await upload(lines("other", "5"));
  await expect(canvas.button("Replace")).toBeVisible();
  expect(server.read("uploads/big.csv") === large).toBe(true);
  await canvas.button("Replace").click();
  await expect.poll(() => server.read("uploads/big.csv")).toBe(lines("other", "5"));
});
