import { useState } from "react";
import type { RunStatus } from "../api/answers";
import type { Flow, FlowNode } from "../api/flow";
import { findNode } from "../model/graph";
import { IconButton } from "../ui/Button";
import { Choice } from "../ui/Choice";
import { Notice } from "../ui/Notice";
import { DownloadButton } from "./DownloadButton";
import { Ledger } from "./Ledger";
import { NodeRows } from "./NodeRows";
import { Unmatched } from "./Unmatched";
import type { NodeInRun } from "./useNodeAnswer";
import type { Runner } from "./useRun";

type Tab = "rows" | "ledger" | "unmatched" | "messages";

const stateTexts = { running: "Running", done: "Finished", stopped: "Stopped", failed: "Failed" };

function lastNode(flow: Flow): FlowNode | undefined {
  return flow.nodes.findLast(({ id }) => !flow.nodes.some(({ inputs }) => inputs.includes(id)));
}

function Progress({ flow, status, isOutdated }: { flow: Flow; status: RunStatus; isOutdated: boolean }) {
  const isRunning = status.state === "running";
  const holders = flow.nodes.flatMap(({ id, name }) => {
    const partitions = status.nodes[id]?.holds_time_back ?? [];
    return partitions.length > 0 ? [`${name} (${partitions.join(", ")})`] : [];
  });
  const remark = [
    isOutdated && "The flow has changed since this run began.",
    isRunning && holders.length > 0 && `Time is waiting for ${holders.join(" and ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
  return (
    <>
      <span className={`badge ${status.state}`} role="status" aria-label="Run status">
        {stateTexts[status.state]}
      </span>
      <span className="muted">{status.seconds.toFixed(status.seconds < 10 ? 2 : 0)} s</span>
      {isRunning && status.progress !== null && <progress aria-label="Progress" value={status.progress} />}
      <span className="grow clip muted" title={remark}>
        {remark}
      </span>
    </>
  );
}

function Messages({ messages }: Pick<RunStatus, "messages">) {
  if (messages.length === 0) return <p className="empty">The run has nothing to report.</p>;
  return (
    <div className="messages scroll stack">
      {messages.map(({ label, text }, index) => (
        <Notice key={index} tone={label} text={text} />
      ))}
    </div>
  );
}

function NodeTab({ tab, subject }: { tab: Tab; subject: NodeInRun }) {
  if (tab === "ledger") return <Ledger status={subject.status} />;
  return tab === "unmatched" ? <Unmatched subject={subject} /> : <NodeRows subject={subject} />;
}

interface RunPanelProps {
  flow: Flow;
  runner: Runner;
  inspectedId: string | undefined;
  onInspect: (id: string) => void;
}

export function RunPanel({ flow, runner, inspectedId, onInspect }: RunPanelProps) {
  const [wantedTab, setTab] = useState<Tab>("rows");
  const [isTall, setTall] = useState(false);
  const { id: runId, status } = runner;
  if (!runId || !status) return null;

  const node = findNode(flow, inspectedId) ?? lastNode(flow);
  const nodeStatus = node && status.nodes[node.id];
  const isRunning = status.state === "running";
  const tabs = {
    rows: "Rows",
    ledger: "Ledger",
    ...(nodeStatus?.joins.length ? { unmatched: "Unmatched" } : {}),
    messages: status.messages.length > 0 ? `Messages (${status.messages.length})` : "Messages",
  };
  const tab = wantedTab in tabs ? wantedTab : "rows";

  return (
    <section className={`run-panel nokey ${isTall ? "tall" : ""}`} aria-label="Run">
      <header className="row">
        <select aria-label="Node" value={node?.id} onChange={({ target }) => onInspect(target.value)}>
          {flow.nodes.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
        <Choice label="View" look="tabs" options={tabs} value={tab} onChange={setTab} />
        <Progress flow={flow} status={status} isOutdated={runner.isOutdated} />
        {nodeStatus && <DownloadButton key={node.id} request={runner.request} status={status} node={node} />}
        <IconButton
          icon={isTall ? "down" : "up"}
          label={isTall ? "Shrink the panel" : "Enlarge the panel"}
          onClick={() => setTall(!isTall)}
        />
        <IconButton icon="close" label="Close the run" disabled={isRunning} onClick={runner.forget} />
      </header>
      <Notice tone="error" text={status.error} />
      {tab === "messages" ? (
        <Messages messages={status.messages} />
      ) : nodeStatus ? (
        <NodeTab
          key={`${runId} ${node.id}`}
          tab={tab}
          subject={{ runId, nodeId: node.id, status: nodeStatus, isRunning }}
        />
      ) : (
        <p className="empty">This run has read no rows from this node.</p>
      )}
    </section>
  );
}
