import { api } from "../api/client";
import type { Flow } from "../api/flow";
import { useAnswer } from "../api/useAnswer";
import { SqlText } from "../expression/SqlText";
import { Notice } from "../ui/Notice";
import { ScriptDialog } from "./ScriptDialog";

interface FlinkDialogProps {
  name: string;
  flow: Flow;
  onClose: () => void;
}

export function FlinkDialog({ name, flow, onClose }: FlinkDialogProps) {
  const { value, error, isPending } = useAnswer(JSON.stringify(flow), (signal) => api.flinkSql(flow, signal));
  const hint = value && "For Flink 2.x. The comments at its top say what differs there.";

  return (
    <ScriptDialog language="Flink SQL" fileName={`${name}.flink.sql`} script={value?.sql} hint={hint} onClose={onClose}>
      {isPending && <p className="muted">Writing…</p>}
      <Notice tone="error" text={error} />
      {value && <SqlText sql={value.sql} />}
    </ScriptDialog>
  );
}
