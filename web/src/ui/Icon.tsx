import type { NodeKind } from "../api/flow";
import { kinds } from "../model/kinds";

const circle = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const strokes = {
  source: "M14 4H6a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h8M10 12h11M17 8l4 4-4 4",
  destination: "M10 4h8a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2h-8M3 12h11M10 8l4 4-4 4",
  filter: "M4 5h16l-6 8v6l-4-2v-4z",
  transform: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  unpack: "M8 4H5v16h3M11 7h9M11 12h9M11 17h9",
  combine: "M3 6h4l6 6h8M3 18h4l6-6M17 8l4 4-4 4",
  aggregate: "M18 5H6l7 7-7 7h12",
  interval_join: `M4 13v7M20 13v7M4 16.5h16M12 9v7${circle(12, 6, 2.5)}`,
  window_join: "M3 5h18v14H3zM9 5v14M15 5v14",
  temporal_join: `${circle(12, 12, 8.5)}M12 7v5l3 2`,
  latest_join: "M5 6l6 6-6 6M12 6l6 6-6 6M21 5v14",
  keyed_join: circle(9, 12, 6) + circle(15, 12, 6),
  aggregate_join: "M2 6h5M2 12h5M2 18h5M21 6H11l5 6-5 6h10",
  lookup: `${circle(10.5, 10.5, 6)}M15 15l5 5`,
  sql: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  add: "M12 5v14M5 12h14",
  remove: `${circle(12, 12, 8.5)}M8 12h8`,
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  alert: "M12 6v8M12 18v.1",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  more: "M5 12h.1M12 12h.1M19 12h.1",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  redo: "M15 5l5 5-5 5M20 10H10a5 5 0 0 0 0 10h3",
  play: "M7 5l12 7-12 7z",
  stop: "M6 6h12v12H6z",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  down: "M6 9l6 6 6-6",
  up: "M6 15l6-6 6 6",
  left: "M15 6l-6 6 6 6",
  right: "M9 6l6 6-6 6",
  tree: "M5 4v14h6M5 8h6M14 8h6M14 18h6M5 13h6M14 13h6",
};

export type IconName = keyof typeof strokes;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden>
      <path d={strokes[name]} />
    </svg>
  );
}

export function KindIcon({ kind }: { kind: NodeKind }) {
  return (
    <span className={`kind-icon ${kinds[kind].group}`}>
      <Icon name={kind} />
    </span>
  );
}
