import { Handle, Position, type Node, type NodeProps } from "@xyflow/react";
import type { NodeCheck } from "../api/answers";
import type { FlowNode } from "../api/flow";
import { kinds } from "../model/kinds";
import { summaryOf } from "../model/summary";
import { IconButton } from "../ui/Button";
import { asSentence, countOf, formatBriefly } from "../ui/format";
import { Icon, KindIcon } from "../ui/Icon";
import { useCanvas } from "./canvasContext";
import { cardSize } from "./placement";

export type CardNode = Node<{ node: FlowNode }, "card">;

const marks = {
  ok: { icon: "check", label: "Configured" },
  error: { icon: "alert", label: "Has a problem" },
  waiting: { icon: "more", label: "Waits for a node that feeds it" },
} as const;

function CheckMark({ check }: { check: NodeCheck }) {
  const { icon, label } = marks[check.status];
  const reasons = [...check.problems, ...check.warnings].map(({ message }) => asSentence(message));
  return (
    <span className="check-mark">
      <span className={`mark ${check.status}`} role="img" aria-label={label}>
        <Icon name={icon} />
      </span>
      <span className="tip" role="tooltip">
        <b>{label}</b>
        {reasons.map((reason, index) => (
          <span key={index}>{reason}</span>
        ))}
      </span>
    </span>
  );
}

function InputPorts({ node }: { node: FlowNode }) {
  const { ports } = kinds[node.kind];
  if (ports === "many") return <Handle id="0" type="target" position={Position.Left} className="many" title="Inputs" />;
  return ports.map((name, port) => (
    <Handle
      key={name}
      id={String(port)}
      type="target"
      position={Position.Left}
      title={name}
      style={{ top: `${((port + 0.5) / ports.length) * 80 + 10}%` }}
    >
      {ports.length > 1 && !node.inputs[port] && <span className="port-name">{name}</span>}
    </Handle>
  ));
}

export function NodeCard({ data: { node } }: NodeProps<CardNode>) {
  const { check, run, configure, remove } = useCanvas();
  const own = check?.nodes[node.id];
  const status = run?.nodes[node.id];
  const problem = own?.problems[0]?.message;
  const line = problem ? asSentence(problem) : summaryOf(node) || kinds[node.kind].about;

  return (
    <div className={`node-card ${own?.status ?? ""}`} style={cardSize}>
      <InputPorts node={node} />
      <div className="row">
        <KindIcon kind={node.kind} />
        <div className="grow">
          <b className="clip" title={node.name}>
            {node.name}
          </b>
          <small className="clip">
            {kinds[node.kind].title}
            {status && ` · ${countOf(status.rows, "row", formatBriefly)}`}
          </small>
        </div>
        {own && <CheckMark check={own} />}
      </div>
      <p className="clip" title={line}>
        {line}
      </p>
      {run?.state === "running" && !!status?.holds_time_back.length && (
        <span className="badge warning holding" title={status.holds_time_back.join(", ")}>
          Holds time back
        </span>
      )}
      <div className="node-tools nodrag nokey" onDoubleClick={(event) => event.stopPropagation()}>
        <IconButton icon="edit" label="Edit" onClick={() => configure(node.id)} />
        <IconButton icon="trash" label="Delete" onClick={() => remove([node.id])} />
      </div>
      {node.kind !== "destination" && <Handle type="source" position={Position.Right} title="Output" />}
    </div>
  );
}
