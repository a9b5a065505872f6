import { useState } from "react";
import type { FlowCheck } from "../api/answers";
import type { Flow } from "../api/flow";
import { useAction } from "../api/useAction";
import { SqlText } from "../expression/SqlText";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { downloadText } from "../ui/download";
import { Notice } from "../ui/Notice";

interface SqlDialogProps {
  name: string;
  flow: Flow;
  check: FlowCheck | undefined;
  onClose: () => void;
}

export function SqlDialog({ name, flow, check, onClose }: SqlDialogProps) {
  const [isCopied, setCopied] = useState(false);
  const action = useAction();
  const script = check?.sql;
  const readyParts = flow.nodes
    .map(({ id }) => check?.nodes[id])
    .filter((node) => node?.status === "ok")
    .map((node) => node?.sql);

  async function copy() {
    await navigator.clipboard.writeText(script ?? "");
    setCopied(true);
  }

  return (
    <Dialog label="SQL" className="wide" onEscape={onClose}>
      <div className="row">
        <h2 className="grow">This flow as SQL</h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </div>
      {script === null && (
        <Notice tone="warning" text="Some nodes have problems. These are the statements of the others." />
      )}
      <Notice tone="error" text={action.error} />
      <SqlText sql={script ?? readyParts.join("\n")} />
      <div className="row">
        <span className="grow muted">
          Saved in the workspace, it runs with <code>tenon run</code>, as the flow’s own file does.
        </span>
        <Button icon={isCopied ? "check" : "copy"} disabled={!script} onClick={() => action.perform(copy)}>
          {isCopied ? "Copied" : "Copy"}
        </Button>
        <Button
          look="primary"
          icon="download"
          disabled={!script}
          onClick={() => downloadText(`${name}.sql`, script ?? "")}
        >
          Export SQL
        </Button>
      </div>
    </Dialog>
  );
}
