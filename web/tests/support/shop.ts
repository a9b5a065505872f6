// Small inputs whose joins can be worked out by eye, and flows over them.

import type { FlowNode, NodeKind, SettingsByKind } from "../../src/api/flow";

export const at = (clock: string) => `2026-01-05 ${clock}:00`;
export const lines = (...rows: string[]) => rows.map((row) => `${row}\n`).join("");
const jsonLines = (...rows: object[]) => lines(...rows.map((row) => JSON.stringify(row)));

export const shopFiles = {
  "orders.csv": lines("id,currency,ts", `1,EUR,${at("09:00")}`, `2,GBP,${at("09:20")}`, `3,EUR,${at("09:50")}`),
  // 10 and 45 minutes after their orders; the last has no order.
  "payments.csv": lines("order_id,paid,ts", `1,10,${at("09:10")}`, `2,20,${at("10:05")}`, `9,90,${at("10:10")}`),
  "refunds.csv": lines("order_id,back,ts", `1,4,${at("09:30")}`),
  "rates.csv": lines("code,rate,since", `EUR,2,${at("08:00")}`, `EUR,3,${at("09:30")}`, `GBP,5,${at("09:40")}`),
  "currencies.csv": lines("code,title", "EUR,Euro"),
  "carts.jsonl": jsonLines(
    { id: 1, customer: { id: 7, city: "Oslo" }, items: ["saw", "glue"], ts: at("09:00") },
    { id: 2, customer: { id: 8, city: "Rome" }, items: ["nail"], ts: at("09:20") },
  ),
  "cards.jsonl": jsonLines({ cart: 1, customer: { id: 7, card: "debit" }, ts: at("09:10") }),
};

/** Its name is also its id. */
export function node<Kind extends NodeKind>(
  kind: Kind,
  name: string,
  inputs: (string | null)[],
  settings: Partial<SettingsByKind[Kind]> = {},
): FlowNode {
  return { id: name, kind, name, x: 0, y: 0, inputs, settings } as FlowNode;
}

export function source(path: string, settings: Partial<SettingsByKind["source"]> = {}): FlowNode {
  return node("source", path.replace(/\..*/, ""), [], { ...settings, options: { path, ...settings.options } });
}

export const paymentJoin = {
  condition: "orders.id = payments.order_id",
  start: "0m",
  end: "30m",
  output: [{ side: "right", path: ["ts"], removed: true }],
} satisfies Partial<SettingsByKind["interval_join"]>;

export const paidOrders = [
  source("orders.csv"),
  source("payments.csv"),
  node("interval_join", "paid", ["orders", "payments"], paymentJoin),
];
