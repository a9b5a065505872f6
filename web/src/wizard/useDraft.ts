import { useState } from "react";
import { api } from "../api/client";
import type { Flow, FlowNode } from "../api/flow";
import { typingPauseMs, useAnswer } from "../api/useAnswer";
import { meaningOf, replaceNode, withSettings } from "../model/graph";
import { onlyTimestamp } from "../model/properties";

/** A copy of the node for the wizard to change, checked as it changes. */
export function useDraft(stored: Flow, node: FlowNode) {
  const [draft, change] = useState(node);
  const [rechecks, setRechecks] = useState(0);
  const flow = replaceNode(stored, draft);
  const version = `${rechecks} ${meaningOf(flow)}`;
  const answer = useAnswer(version, (signal) => api.check(flow, node.id, signal), { debounceMs: typingPauseMs });
  const check = answer.value?.nodes[node.id];

  const lacksTime = draft.kind === "source" && !draft.settings.time && !answer.isPending;
  const time = lacksTime ? onlyTimestamp(check?.inputs[0])?.name : undefined;
  if (time) change(withSettings(draft, { time }));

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
