import { useCallback, useEffect, useState } from "react";
import type { Flow } from "../api/flow";

const mostUndos = 200;

export type EditFlow = (change: (flow: Flow) => Flow) => void;
export type History = ReturnType<typeof useHistory>;

/** The flow being edited, with undo and redo and their keys. */
export function useHistory(initial: Flow) {
  const [{ versions, at }, setState] = useState({ versions: [initial], at: 0 });

  const edit: EditFlow = useCallback((change) => {
    setState((state) => {
      const current = state.versions[state.at] as Flow;
      const changed = change(current);
      if (JSON.stringify(changed) === JSON.stringify(current)) return state;
      const kept = state.versions.slice(0, state.at + 1).slice(-mostUndos);
      return { versions: [...kept, changed], at: kept.length };
    });
  }, []);

  const step = useCallback((by: number) => {
    setState((state) => (state.versions[state.at + by] ? { ...state, at: state.at + by } : state));
  }, []);

  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const key = event.key.toLowerCase();
      if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || document.querySelector("dialog[open]"))
        return;
      event.preventDefault();
      step(key === "y" || event.shiftKey ? 1 : -1);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [step]);

  return {
    flow: versions[at] as Flow,
    edit,
    undo: at > 0 ? () => step(-1) : undefined,
    redo: at < versions.length - 1 ? () => step(1) : undefined,
  };
}
