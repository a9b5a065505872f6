import type { FlowNode, Outcome } from "../api/flow";
import { kinds } from "./kinds";

const typeNames: Record<string, string> = {
  matched: "Inner join",
  left_only: "Exclusive left join",
  right_only: "Exclusive right join",
  "left_only matched": "Inclusive left join",
  "matched right_only": "Inclusive right join",
  "left_only right_only": "Exclusive full outer join",
  "left_only matched right_only": "Full outer join",
};

/** Null for a node that has no join type. */
export function keptOutcomes(node: FlowNode): Outcome[] | null {
  if (!kinds[node.kind].outcomes) return null;
  return ("keep" in node.settings ? node.settings.keep : undefined) ?? ["matched"];
}

export function joinTypeName(keep: Outcome[]): string | undefined {
  return typeNames[keep.toSorted().join(" ")];
}
