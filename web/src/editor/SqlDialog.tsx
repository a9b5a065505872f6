import type { FlowCheck } from "../api/answers";
import type { Flow } from "../api/flow";
import { SqlText } from "../expression/SqlText";
import { Notice } from "../ui/Notice";
import { ScriptDialog } from "./ScriptDialog";

interface SqlDialogProps {
  name: string;
  flow: Flow;
  check: FlowCheck | undefined;
  onClose: () => void;
}

export function SqlDialog({ name, flow, check, onClose }: SqlDialogProps) {
  const script = check?.sql;
  const readyParts = flow.nodes
    .map(({ id }) => check?.nodes[id])
    .filter((node) => node?.status === "ok")
    .map((node) => node?.sql);
  const hint = (
    <>
      Saved in the workspace, it runs with <code>tenon run</code>, as the flow’s own file does.
    </>
  );

  return (
    <ScriptDialog language="SQL" fileName={`${name}.sql`} script={script} hint={hint} onClose={onClose}>
      {script === null && (
        <Notice tone="warning" text="Some nodes have problems. These are the statements of the others." />
      )}
      <SqlText sql={script ?? readyParts.join("\n")} />
    </ScriptDialog>
  );
}
