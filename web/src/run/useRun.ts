import { useState } from "react";
import type { RunStatus } from "../api/answers";
import { api } from "../api/client";
import type { Flow } from "../api/flow";
import { useAction } from "../api/useAction";
import { useAnswer } from "../api/useAnswer";
import { meaningOf } from "../model/graph";

export const pollMs = 250;

export type Runner = ReturnType<typeof useRun>;

/** The flow's latest run, followed until it ends. */
export function useRun(name: string, flow: Flow, storedId: string | null) {
  const [run, setRun] = useState<{ id: string | null; meaning: string }>(() => ({
    id: storedId,
    meaning: meaningOf(flow),
  }));
  const [skipsBadRows, setSkipsBadRows] = useState(false);
  const action = useAction();
  const { id } = run;
  const polled = useAnswer<{ id: string; status: RunStatus }>(
    id,
    async () => ({ id: id ?? "", status: await api.runStatus(id ?? "") }),
    {
      refreshMs: ({ status }) => (status.state === "running" ? pollMs : null),
    },
  );
  const request = { name, flow, skip_bad_rows: skipsBadRows };
  const forget = () => setRun({ ...run, id: null });

  return {
    request,
    id: polled.value?.id,
    status: polled.value?.status,
    isStarting: action.isBusy || polled.isPending,
    isOutdated: run.meaning !== meaningOf(flow),
    error: action.error ?? polled.error,
    skipsBadRows,
    setSkipsBadRows,
    start: () => action.perform(async () => setRun({ id: (await api.startRun(request)).id, meaning: meaningOf(flow) })),
    stop: () => action.perform(() => api.stopRun(id ?? "")),
    forget,
    dismiss: action.error ? action.dismiss : forget,
  };
}
