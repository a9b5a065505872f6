import type { FlowNode } from "../api/flow";
import { joinTypeName, keptOutcomes } from "./outcomes";

function mainSetting(node: FlowNode): string | undefined {
  switch (node.kind) {
    case "source":
    case "destination": {
      // Never a URL, which may hold a password.
      const { table, topic, path, connector } = node.settings.options ?? {};
      return (table ?? topic ?? path ?? connector)?.toString();
    }
    case "filter":
      return node.settings.condition;
    case "transform":
      return node.settings.added?.map(({ name }) => `+ ${name}`).join(", ");
    case "unpack":
      return node.settings.array?.join(".");
    case "aggregate":
      return node.settings.aggregates?.map(({ name }) => name).join(", ");
    case "interval_join":
      return `${node.settings.start ?? "?"} to ${node.settings.end ?? "?"}`;
    case "aggregate_join":
      return node.settings.window_length && `Over the last ${node.settings.window_length}`;
    case "sql":
      return node.settings.query;
    default:
      return undefined;
  }
}

/** A line for the node's card. */
export function summaryOf(node: FlowNode): string {
  return [joinTypeName(keptOutcomes(node) ?? []), mainSetting(node)].filter(Boolean).join(" · ");
}
