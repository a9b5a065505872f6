import { node, paidOrders } from "./support/shop";
import { expect, test } from "./support/test";

test("a flow is exported as Flink SQL, or refused with the reason", async ({ canvas, page }) => {
  const once = node("keyed_join", "once", ["paid", "payments"], {
    condition: "paid.id = payments.order_id",
    one_to_one: true,
    output: ["order_id", "paid", "ts"].map((name) => ({ side: "right", path: [name], removed: true })),
  });
  await canvas.open([...paidOrders, once]);
  await canvas.button("Flink SQL").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByRole("alert")).toContainText(/"paid" and "payments" can't be exported.* ONE TO ONE/);
  await expect(canvas.button("Export Flink SQL")).toBeDisabled();
  if (process.env.SHOT) await page.screenshot({ path: "/tmp/export-1.png" });
  await canvas.button("Close").click();

  await page.locator('.react-flow__node[data-id="once"]').press("Space");
  await page.keyboard.press("Delete");
  await canvas.button("Flink SQL").click();
  await expect(dialog).toContainText("What differs from Tenon");
  if (process.env.SHOT) await page.screenshot({ path: "/tmp/export-2.png" });
  const { name, text } = await canvas.download("Export Flink SQL");
  expect(name).toBe("test.flink.sql");
  expect(text).toContain("BETWEEN `orders`.`ts` AND `orders`.`ts` + INTERVAL '30' MINUTE");
});
