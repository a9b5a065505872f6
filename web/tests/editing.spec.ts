import { CanvasPage } from "./support/CanvasPage";
import { node, paidOrders, source } from "./support/shop";
import { expect, test } from "./support/test";

test("deleting and moving can be undone and redone", async ({ canvas, page, server }) => {
  await canvas.open(paidOrders);
  const original = server.readFlow("test");
  await canvas.card("payments").click();
  await page.keyboard.press("Delete");
  await expect(canvas.links).toHaveCount(1);
  await expect(canvas.card("paid")).toContainText("Connect a node");
  await page.keyboard.press("Control+z");
  await expect(canvas.links).toHaveCount(2);
  await page.keyboard.press("Control+Shift+z");
  await expect(canvas.cards).toHaveCount(2);
  await canvas.button("Undo").click();

  await canvas.card("paid").hover();
  await page.mouse.down();
  await page.mouse.move(900, 550, { steps: 4 });
  await page.mouse.up();
  await expect.poll(() => server.readFlow("test").nodes[2]?.y).toBeGreaterThan(50);
  await canvas.button("Undo").click();
  await expect.poll(() => server.readFlow("test")).toEqual(original);
  await expect(canvas.button("Undo")).toBeDisabled();
});

test("a link that would close a circle is refused", async ({ canvas }) => {
  await canvas.open([source("orders.csv"), node("combine", "first", []), node("filter", "second", ["first"])]);
  await canvas.connect("second", "first", "Inputs");
  await canvas.connect("second", "first");
  await canvas.connect("orders", "first");
  await expect(canvas.page.getByLabel("orders to first")).toHaveCount(1);
  await expect(canvas.links).toHaveCount(2);
});

test("a branch goes with its link", async ({ canvas, page, server }) => {
  const branches = ["a", "b", "c"].map((name) => ({ name }));
  await canvas.open([
    source("orders.csv"),
    source("payments.csv"),
    source("refunds.csv"),
    node("aggregate_join", "totals", ["orders", "payments", "refunds"], { branches }),
  ]);
  await page.getByLabel("payments to totals").press("Enter");
  await canvas.button("Delete link").click();
  await expect
    .poll(() => server.readFlow("test").nodes[3])
    .toMatchObject({ inputs: ["orders", "refunds"], settings: { branches: [{ name: "a" }, { name: "c" }] } });
});

test("a node is added, linked and moved by keyboard", async ({ canvas, page, server }) => {
  await canvas.open([source("orders.csv")]);
  await canvas.button("Transform").press("Enter");
  await canvas.card("transform_1").press("Enter");
  await expect(canvas.wizard.field("Node name")).toBeFocused();
  await page.keyboard.type("copy");
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowDown");
  await canvas.wizard.button("Configure").press("Enter");
  await canvas.expectConfigured("copy");
  await expect(canvas.card("copy")).toBeFocused();
  await page.keyboard.press("ArrowDown");
  await expect.poll(() => server.readFlow("test").nodes[1]).toMatchObject({ inputs: ["orders"], y: 5 });
});

test("a file with only what a flow must have opens", async ({ canvas, server }) => {
  const nodes = [
    { id: "a", kind: "source", name: "a" },
    { id: "b", kind: "keyed_join", name: "b" },
  ];
  server.write({ "test.flow.json": JSON.stringify({ format: "tenon-flow", version: 1, nodes }) });
  await canvas.open();
  await canvas.connect("a", "b", "Right");
  await expect.poll(() => server.readFlow("test").nodes[1]?.inputs).toEqual([null, "a"]);
});

test("two tabs never overwrite each other", async ({ canvas, context, server }) => {
  const kindsIn = (flow: string) => server.readFlow(flow).nodes.map(({ kind }) => kind);
  const other = new CanvasPage(await context.newPage(), server);
  await canvas.open([]);
  await other.open();
  await canvas.button("Filter").click();
  await expect.poll(() => kindsIn("test")).toEqual(["filter"]);

  await other.button("Combine").click();
  await other.button("Load theirs").click();
  await expect(other.cards).toHaveText([/filter_1/]);
  await other.button("Lookup").click();
  await expect.poll(() => kindsIn("test")).toEqual(["filter", "lookup"]);

  await canvas.button("SQL").click();
  await canvas.button("Keep mine as a copy").click();
  await expect(canvas.page.getByRole("heading", { name: "test copy" })).toBeVisible();
  expect(kindsIn("test copy")).toEqual(["filter", "sql"]);
  expect(kindsIn("test")).toEqual(["filter", "lookup"]);
});

test("a flow that can't be saved stays open until it is", async ({ canvas, page, server }) => {
  await canvas.open([]);
  await page.route("**/api/flows/*", (route) => route.abort());
  await canvas.button("Filter").click();
  await page.getByRole("link", { name: "Tenon" }).click();
  await expect(page.getByLabel("Save status")).toHaveText("Not saved");
  await page.unrouteAll();
  await expect(page.getByRole("heading", { name: "Flows" })).toBeVisible();
  expect(server.readFlow("test").nodes).toHaveLength(1);
});
