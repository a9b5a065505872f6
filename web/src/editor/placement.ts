import type { Flow, NodeKind } from "../api/flow";
import type { Point } from "../model/graph";

export const cardSize = { width: 208, height: 82 };
const pitch = { x: 340, y: 130 };

/** For a node that is added without a drag: sources in the first column, and others right of the rightmost node. */
export function freePlace(flow: Flow, kind: NodeKind): Point {
  const columns = flow.nodes.toSorted((a, b) => a.x - b.x);
  const neighbour = kind === "source" ? columns[0] : columns.find(({ x }) => x === columns.at(-1)?.x);
  if (!neighbour) return { x: 60, y: 60 };
  const place = { x: neighbour.x + (kind === "source" ? 0 : pitch.x), y: neighbour.y };
  const overlaps = ({ x, y }: Point) =>
    Math.abs(x - place.x) < cardSize.width && Math.abs(y - place.y) < cardSize.height;
  while (flow.nodes.some(overlaps)) place.y += pitch.y;
  return place;
}

/** A file that was written by hand may leave out what the page always writes. */
export function withEverythingPlaced(flow: Flow): Flow {
  const placed: Flow = { ...flow, nodes: [] };
  for (const node of flow.nodes) {
    const defaults = { name: "", inputs: [], settings: {}, ...freePlace(placed, node.kind) };
    placed.nodes.push({ ...defaults, ...node });
  }
  return placed;
}
