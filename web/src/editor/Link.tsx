import { BaseEdge, EdgeLabelRenderer, getBezierPath, type EdgeProps } from "@xyflow/react";
import { IconButton } from "../ui/Button";
import { countOf } from "../ui/format";
import { useCanvas } from "./canvasContext";

export function Link(link: EdgeProps) {
  const { run, remove } = useCanvas();
  const [path, x, y] = getBezierPath(link);
  const status = run?.nodes[link.source];
  const watermark = status?.watermark;

  return (
    <>
      <BaseEdge path={path} className={run?.state === "running" && status && watermark !== "end" ? "flowing" : ""} />
      <EdgeLabelRenderer>
        <div className="link-label nopan" style={{ transform: `translate(-50%, -50%) translate(${x}px, ${y}px)` }}>
          {status && (
            <span className="figures">
              <b>{countOf(status.rows, "row")}</b>
              {watermark && (
                <small title="The watermark: no earlier event is still expected">
                  {watermark === "end" ? "ended" : watermark.replace(/\.\d+/, "")}
                </small>
              )}
            </span>
          )}
          {link.selected && <IconButton icon="trash" label="Delete link" onClick={() => remove([link.id])} />}
        </div>
      </EdgeLabelRenderer>
    </>
  );
}
