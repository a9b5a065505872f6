import { useLayoutEffect, useRef, useState } from "react";
import type { Timeline, TimelineRow } from "../api/answers";
import type { Outcome } from "../api/flow";
import { CellValue } from "../ui/DataTable";
import { countOf, formatCount } from "../ui/format";
import { ReachBands, WindowBands } from "./Bands";
import { gutter, layOut } from "./layout";

const fates = {
  paired: "Paired",
  kept: "Unmatched, in the result",
  dropped: "Not in the result",
};

/** With no join type, as in an aggregate join, no row is left out. */
function fateOf({ partners }: TimelineRow, lane: number, keep: Outcome[] | null): keyof typeof fates {
  const outcome = partners > 0 ? "matched" : lane === 0 ? "left_only" : "right_only";
  if (keep && !keep.includes(outcome)) return "dropped";
  return partners > 0 ? "paired" : "kept";
}

function shorten(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

function useWidth() {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(800);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return { box, width };
}

function RowValues({ columns, row, x, fate }: { columns: string[]; row: TimelineRow; x: number; fate: string }) {
  return (
    <div className="tip row-values" role="tooltip" style={{ left: x }}>
      <b>
        {countOf(row.partners, "partner")} · {fate}
      </b>
      <dl>
        {columns.slice(0, 10).map((name, index) => (
          <div key={index}>
            <dt>{name}</dt>
            <dd className="clip">
              <CellValue value={row.cells[index] ?? null} />
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

export function TimelineChart({ timeline, keep }: { timeline: Timeline; keep: Outcome[] | null }) {
  const { lanes, pairs, reach, windows } = timeline;
  const { box, width } = useWidth();
  const [pointer, setPointer] = useState<{ lane: number; index: number }>();
  const height = Math.max(150, Math.min(innerHeight * 0.22, 220), lanes.length * 42 + 20);
  const layout = layOut(timeline, width, height);
  const pointed = pointer && layout.dots[pointer.lane]?.[pointer.index];

  return (
    <div className="timeline" ref={box}>
      <ul className="legend row">
        {Object.entries(fates).map(([fate, text]) => (
          <li key={fate}>
            <svg viewBox="-7 -7 14 14" aria-hidden>
              <circle className={`dot lane-0 ${fate}`} r={5} />
            </svg>
            {text}
          </li>
        ))}
      </ul>
      <div className="plot">
        <svg height={height} className={pointed ? "has-pointed" : ""}>
          {windows && <WindowBands windows={windows} layout={layout} />}
          {layout.ticks.map(({ x, text }) => (
            <g key={x} className="tick">
              <line x1={x} x2={x} y1={layout.bottom} y2={layout.bottom + 4} />
              <text x={x} y={height - 5}>
                {text}
              </text>
            </g>
          ))}
          {lanes.map(({ name, sampled, paired }, lane) => (
            <g key={lane} className="lane" transform={`translate(0 ${layout.laneY(lane)})`}>
              <line x1={gutter} x2={width} />
              <text y={-2} className="name">
                {shorten(name, 18)}
              </text>
              <text y={13}>
                {formatCount(paired)} of {formatCount(sampled)} paired
              </text>
            </g>
          ))}
          {reach && <ReachBands reach={reach} layout={layout} pointed={pointed} />}
          {pairs.map(({ row, lane, partner }, index) => {
            const [from, to] = [layout.dots[0]?.[row], layout.dots[lane]?.[partner]];
            if (!from || !to) return null;
            const state = pointed === from || pointed === to ? "pointed" : fateOf(from.row, 0, keep);
            return <line key={index} className={`pair ${state}`} x1={from.x} y1={from.y} x2={to.x} y2={to.y} />;
          })}
          {layout.dots.flat().map(({ row, lane, index, x, y, hasLabel }) => {
            const fate = fateOf(row, lane, keep);
            return (
              <g key={`${lane} ${index}`}>
                {hasLabel && (
                  <text className="dot-label" x={x} y={layout.laneY(lane) + (lane === 0 ? -12 : 20)}>
                    {shorten(row.label, 12)}
                  </text>
                )}
                <circle
                  className={`dot lane-${lane % 4} ${fate}`}
                  cx={x}
                  cy={y}
                  r={5.5}
                  role="img"
                  aria-label={`${lanes[lane]?.name ?? ""} ${row.label}: ${fates[fate]}`}
                  onPointerEnter={() => setPointer({ lane, index })}
                  onPointerLeave={() => setPointer(undefined)}
                />
              </g>
            );
          })}
        </svg>
      </div>
      {pointed && (
        <RowValues
          columns={lanes[pointed.lane]?.columns ?? []}
          row={pointed.row}
          x={Math.min(pointed.x, width - 170)}
          fate={fates[fateOf(pointed.row, pointed.lane, keep)]}
        />
      )}
    </div>
  );
}
