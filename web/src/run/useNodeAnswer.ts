import type { NodeStatus } from "../api/answers";
import { useAnswer } from "../api/useAnswer";

const refreshMs = 1000;

export interface NodeInRun {
  runId: string;
  nodeId: string;
  status: NodeStatus;
  isRunning: boolean;
}

/** Asks again while the run goes on, and once more when it has ended. */
export function useNodeAnswer<Value>(
  { runId, nodeId, isRunning }: NodeInRun,
  ask: (run: string, node: string) => Promise<Value>,
) {
  return useAnswer(JSON.stringify([runId, nodeId, isRunning]), () => ask(runId, nodeId), {
    refreshMs: () => (isRunning ? refreshMs : null),
  });
}
