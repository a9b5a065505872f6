// Expressions call a node's rows by its name, so a new name must reach the nodes that it feeds.

import type { Flow, FlowNode } from "../api/flow";
import { quoteName, tokenize, unquoteName } from "../expression/tokens";
import { findNode, mapNodes, replaceNode, withSettings } from "./graph";

const clauses = new Set(["select", "from", "where", "group", "having", "order"]);

export function renameInSql(sql: string, oldName: string, newName: string): string {
  const tokens = tokenize(sql).filter(({ kind }) => kind !== "comment");
  const wordAt = (index: number) => tokens[index]?.text.toLowerCase() ?? "";
  // The clause that is open at each depth of brackets: a FROM outside any SELECT, as in EXTRACT, names no table.
  const open = [""];
  let result = "";
  let copied = 0;
  tokens.forEach((token, index) => {
    const word = wordAt(index);
    const before = wordAt(index - 1);
    if (word === "(") open.push("");
    else if (word === ")" && open.length > 1) open.pop();
    else if (word === "select" || (clauses.has(word) && open.at(-1) && before !== "distinct")) open.splice(-1, 1, word);
    if (token.kind !== "name" || unquoteName(word) !== oldName.toLowerCase() || before === ".") return;

    const isTable =
      ["join", "table"].includes(before) ||
      (open.at(-1) === "from" && ["from", ","].includes(before)) ||
      (before === "(" && ["tumble", "hop"].includes(wordAt(index - 2)));
    if (!isTable && wordAt(index + 1) !== ".") return;
    result += sql.slice(copied, token.from) + quoteName(newName);
    copied = token.from + token.text.length;
  });
  return result + sql.slice(copied);
}

function rewriteExpressions(node: FlowNode, rewrite: (sql: string) => string): FlowNode {
  const inText = (sql: string | undefined) => sql && rewrite(sql);
  const inItem = (item: { expression: string }) => ({ ...item, expression: inText(item.expression) });
  switch (node.kind) {
    case "sql":
      return withSettings(node, { query: inText(node.settings.query) });
    case "transform":
      return withSettings(node, { added: node.settings.added?.map(inItem) });
    case "aggregate":
      return withSettings(node, { aggregates: node.settings.aggregates?.map(inItem) });
    case "aggregate_join":
      return withSettings(node, {
        branches: node.settings.branches?.map((branch) => ({
          ...branch,
          key: inText(branch.key),
          value: inText(branch.value),
        })),
      });
    default:
      return "condition" in node.settings ? withSettings(node, { condition: inText(node.settings.condition) }) : node;
  }
}

/** Puts a configured node into the flow, and carries a new name of it into the nodes that it feeds. */
export function applyNode(flow: Flow, configured: FlowNode): Flow {
  const oldName = findNode(flow, configured.id)?.name ?? configured.name;
  const replaced = replaceNode(flow, configured);
  if (oldName === configured.name) return replaced;
  return mapNodes(replaced, (node) => {
    // An input that a node gets again is called NAME_2, NAME_3 and so on.
    const suffixes = node.inputs
      .filter((id) => id === configured.id)
      .map((_, index) => (index > 0 ? `_${index + 1}` : ""));
    return suffixes.reduceRight(
      (renamed, suffix) =>
        rewriteExpressions(renamed, (sql) => renameInSql(sql, oldName + suffix, configured.name + suffix)),
      node,
    );
  });
}
