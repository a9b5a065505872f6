import { at, node, paidOrders, paymentJoin, source } from "./support/shop";
import { expect, test } from "./support/test";

const cartsAndCards = (condition: string) => [
  source("carts.jsonl"),
  source("cards.jsonl"),
  node("keyed_join", "joined", ["carts", "cards"], { condition }),
];

test("conflicts at every depth are resolved by renaming and removing", async ({ canvas }) => {
  await canvas.open(cartsAndCards("carts.id = cards.cart"));
  await expect(canvas.card("joined")).toContainText("Two properties are named");
  const wizard = await canvas.edit("joined");
  await wizard.goTo("Output properties");
  await expect(wizard.dialog.getByText("name conflict")).toHaveCount(4);
  await wizard.rename("cards.customer.id", "holder");
  await wizard.remove("carts.ts");
  await expect(wizard.dialog.getByRole("note")).toContainText("is an event time");
  await expect(wizard.dialog.getByText("name conflict")).toHaveCount(0);
  await wizard.button("Restore").click();
  await wizard.button("Prefix conflicts with cards_").click();
  await wizard.remove("carts.items");
  await wizard.configure();

  await canvas.run();
  await canvas.expectRows("joined", [
    "id|customer|ts|cart|cards_ts",
    `1|{"id":7,"city":"Oslo","holder":7,"card":"debit"}|${at("09:00")}|1|${at("09:10")}`,
  ]);
});

test("properties that are always NULL are removed until they are restored", async ({ canvas }) => {
  await canvas.open(paidOrders);
  const wizard = await canvas.edit("paid");
  await wizard.goTo("Matching criteria");
  await wizard.dialog.getByRole("checkbox", { name: "Each pair" }).uncheck();
  await expect(wizard.button("Next")).toBeDisabled();
  await wizard.dialog.getByRole("checkbox", { name: "Each unmatched event of orders" }).check();
  await wizard.next("Output properties");
  await expect(wizard.field("Removed properties").getByText("always NULL")).toHaveCount(3);
  await wizard.button("Restore", wizard.property("payments.paid", "Removed properties")).click();
  await wizard.configure();

  await canvas.run();
  await canvas.expectRows("paid", ["id|currency|ts|paid", `2|GBP|${at("09:20")}|NULL`, `3|EUR|${at("09:50")}|NULL`]);
});

test("the timeline follows the interval, its anchor and the join type", async ({ canvas }) => {
  await canvas.open(paidOrders);
  const wizard = await canvas.edit("paid");
  const pairs = wizard.field("Timeline").locator(".pair");
  await wizard.goTo("Time condition");
  await expect(pairs).toHaveCount(1);
  await wizard.field("Offset to the end").fill("45");
  await expect(pairs).toHaveCount(2);
  await wizard.field("payments 2: Paired").hover();
  await expect(wizard.dialog.getByRole("tooltip")).toContainText(at("10:05"));

  await wizard.choose("Event that sets the interval", "payments.ts");
  await expect(wizard.field("Event to detect")).toHaveValue("orders.ts");
  await expect(pairs).toHaveCount(0);
  await wizard.field("Offset to the start").fill("50");
  await expect(wizard.dialog.getByRole("alert")).toContainText("must end after it starts");
  await wizard.field("Offset to the start").fill("-10");
  await expect(pairs).toHaveCount(1);

  await wizard.next("Matching criteria");
  await expect(wizard.field("payments 9: Not in the result")).toBeVisible();
  await wizard.dialog.getByText("Each unmatched event of payments").click();
  await expect(wizard.field("payments 9: Unmatched, in the result")).toBeVisible();
});

test("a window is inherited until the toggle says no", async ({ canvas }) => {
  await canvas.open([
    source("orders.csv"),
    source("payments.csv"),
    node("aggregate", "counts", ["orders"], {
      duration: "30m",
      group_by: [["id"]],
      aggregates: [{ name: "n", aggregator: "count", expression: "" }],
    }),
    node("window_join", "joined", ["counts", "payments"], {
      condition: "counts.id = payments.order_id",
      duration: "2h",
    }),
  ]);
  const wizard = await canvas.edit("joined");
  await wizard.goTo("Time condition");
  await expect(wizard.field("Window duration")).toBeDisabled();
  await expect(wizard.field("Window duration")).toHaveValue("30");
  await expect(wizard.field("Timeline").locator(".pair")).toHaveCount(1);
  await wizard.answer("Use the windows of counts", "No");
  await expect(wizard.field("Window duration")).toBeEnabled();
  await expect(wizard.field("Window duration")).toHaveValue("2");
  await expect(wizard.dialog.getByRole("note")).toContainText("other windows");
  await wizard.answer("Use the windows of counts", "Yes");
  await wizard.configure();

  await canvas.run();
  await canvas.expectRows("joined", [
    "id|n|order_id|paid|ts|window_start|window_end",
    `1|1|1|10|${at("09:10")}|${at("09:00")}|${at("09:30")}`,
  ]);
});

test("Ctrl+Space completes functions and properties, arrays too", async ({ canvas, page }) => {
  await canvas.open(cartsAndCards(""));
  const wizard = await canvas.edit("joined");
  await wizard.next("Join condition");
  await wizard.button("View input properties").click();
  await expect(wizard.field("Input properties").getByTitle("cards.customer.card")).toContainText("STRING");
  await expect(wizard.field("Property from carts")).not.toContainText("items");

  const editor = wizard.dialog.getByRole("textbox");
  const completion = (name: string) => page.getByRole("listbox").getByRole("option", { name });
  await editor.pressSequentially("cardin");
  await completion("cardinality").click();
  await editor.press("Control+Space");
  await completion("carts.items").click();
  await editor.press("End");
  await editor.pressSequentially(" = cards.car");
  await completion("cards.cart").click();
  await expect(editor).toHaveText("cardinality(carts.items) = cards.cart");
  await expect(wizard.field("Timeline").locator(".pair")).toHaveCount(1);

  await editor.fill("carts.nothing = 1");
  await expect(wizard.dialog.getByRole("alert")).toContainText("nothing");
  await expect(wizard.button("Next")).toBeDisabled();
});

test("a new name reaches the nodes that are fed, and a taken one is refused", async ({ canvas, server }) => {
  const query = "SELECT orders.id, 'orders.id' AS orders FROM orders";
  await canvas.open([
    ...paidOrders,
    node("sql", "query", ["orders"], { query }),
    node("keyed_join", "twice", ["orders", "orders"], { condition: "orders.id = orders_2.id" }),
  ]);
  const wizard = await canvas.edit("orders");
  await wizard.field("Node name").fill("PAYMENTS");
  await expect(wizard.button("Configure")).toBeDisabled();
  await wizard.field("Node name").fill("web orders");
  await wizard.configure();
  await canvas.expectSaved();

  expect(
    server
      .readFlow("test")
      .nodes.slice(2)
      .map(({ settings }) => settings),
  ).toEqual([
    { ...paymentJoin, condition: '"web orders".id = payments.order_id' },
    { query: `SELECT "web orders".id, 'orders.id' AS orders FROM "web orders"` },
    { condition: '"web orders".id = "web orders_2".id' },
  ]);
  await canvas.expectConfigured("paid");
  await canvas.expectConfigured("query");
});

test("Escape asks before it drops a changed draft", async ({ canvas, page }) => {
  await canvas.open(paidOrders);
  await canvas.card("paid").dblclick();
  await canvas.wizard.field("Node name").fill("other");
  await page.keyboard.press("Escape");
  await canvas.button("Discard").click();
  await expect(canvas.wizard.dialog).toBeHidden();
  await expect(canvas.card("paid")).toBeVisible();
  await expect(canvas.button("Undo")).toBeDisabled();
});
