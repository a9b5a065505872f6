import type { RunStatus } from "../api/answers";
import { api, downloadAddress, type RunRequest } from "../api/client";
import type { FlowNode } from "../api/flow";
import { useAction } from "../api/useAction";
import { csvPath } from "../model/graph";
import { Button } from "../ui/Button";
import { download } from "../ui/download";
import { pollMs } from "./useRun";

/** A run keeps only some of each node's rows, so all of them take a run of their own, into a file. */
async function saveRows(request: RunRequest, node: FlowNode): Promise<string> {
  const path = csvPath("downloads", node.name);
  const { id } = await api.startRun({ ...request, save: { node: node.id, path } });
  for (;;) {
    const { state, error } = await api.runStatus(id);
    if (state === "done") return path;
    if (state !== "running") throw new Error(error ?? "The download was stopped.");
    await new Promise((resolve) => setTimeout(resolve, pollMs));
  }
}

export function DownloadButton({ request, status, node }: { request: RunRequest; status: RunStatus; node: FlowNode }) {
  const action = useAction();
  const file = status.nodes[node.id]?.file;
  const obstacle =
    status.state === "running"
      ? "The run has not ended"
      : status.is_endless
        ? "To keep the rows of an endless flow, add a destination"
        : undefined;

  return (
    <>
      {action.error && (
        <span className="problem clip" role="alert" title={action.error}>
          {action.error}
        </span>
      )}
      <Button
        icon="download"
        disabled={action.isBusy || (!file && !!obstacle)}
        title={file ?? obstacle ?? "Run this node again, into a CSV file"}
        onClick={() => action.perform(async () => download(downloadAddress(file ?? (await saveRows(request, node)))))}
      >
        {action.isBusy ? "Preparing…" : "Download"}
      </Button>
    </>
  );
}
