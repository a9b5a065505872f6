import { useState } from "react";
import type { NodeCheck } from "../api/answers";
import { api } from "../api/client";
import type { Flow, FlowNode } from "../api/flow";
import { typingPauseMs, useAnswer } from "../api/useAnswer";
import { meaningOf, replaceNode, withSettings } from "../model/graph";

/** A source's only timestamp is its event time, until the user says otherwise. */
function suggestedTime(draft: FlowNode, check: NodeCheck | undefined): string | undefined {
  if (draft.kind !== "source" || draft.settings.time !== undefined) return undefined;
  const times = check?.inputs[0]?.properties.filter(({ type }) => type.startsWith("TIMESTAMP"));
  return times?.length === 1 ? times[0]?.name : undefined;
}

/** A copy of the node for the wizard to change, checked as it changes. */
export function useDraft(stored: Flow, node: FlowNode) {
  const [draft, change] = useState(node);
  const [rechecks, setRechecks] = useState(0);
  const flow = replaceNode(stored, draft);
  const version = `${rechecks} ${meaningOf(flow)}`;
  const answer = useAnswer(version, (signal) => api.check(flow, node.id, signal), { debounceMs: typingPauseMs });
  const check = answer.value?.nodes[node.id];

  const time = answer.isPending ? undefined : suggestedTime(draft, check);
  if (time !== undefined) change(withSettings(draft, { time }));

  return {
    flow,
    draft,
    change,
    check,
    version,
    error: answer.error,
    isChecking: answer.isPending,
    recheck: () => setRechecks((count) => count + 1),
  };
}
