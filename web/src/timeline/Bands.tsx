import type { Timeline } from "../api/answers";
import { gutter, type Layout } from "./layout";

const mostWindowRows = 4;

export function WindowBands({ windows, layout }: { windows: NonNullable<Timeline["windows"]>; layout: Layout }) {
  const overlap = Math.ceil(windows.duration_ms / windows.slide_ms);
  return layout.spans.map(({ left, right, number }, index) => (
    <g key={index} className={`window ${number % 2 ? "odd" : ""}`}>
      <rect x={left} width={right - left} height={layout.bottom} fillOpacity={0.16 / overlap} />
      <rect
        x={left + 1}
        y={(number % Math.min(overlap, mostWindowRows)) * 3}
        width={Math.max(right - left - 2, 0)}
        height={2}
      />
    </g>
  ));
}

interface ReachBandsProps {
  reach: NonNullable<Timeline["reach"]>;
  layout: Layout;
  pointed: { lane: number; index: number } | undefined;
}

/** From each row, a beam onto the stretch of the other lanes in which it looks for partners. */
export function ReachBands({ reach, layout, pointed }: ReachBandsProps) {
  const { dots, xOf, laneY } = layout;
  const otherLanes = dots.map((_, lane) => lane).filter((lane) => lane !== reach.lane);
  return dots[reach.lane]?.map(({ row: { time_ms }, x, y, index }) => {
    const isPointed = pointed?.lane === reach.lane && pointed.index === index;
    // Beams with no start would cover each other, so they show one at a time.
    if (time_ms === null || (reach.start_ms === null && !isPointed)) return null;
    const left = reach.start_ms === null ? gutter : xOf(time_ms + reach.start_ms);
    const right = xOf(time_ms + reach.end_ms);
    return (
      <g key={index} className={`reach ${isPointed ? "pointed" : ""}`}>
        {otherLanes.map((lane) => (
          <rect key={lane} x={left} y={laneY(lane) - 8} width={Math.max(right - left, 1)} height={16} rx={3} />
        ))}
        {otherLanes.slice(0, 1).map((lane) => {
          const edge = laneY(lane) + (lane > reach.lane ? -8 : 8);
          return <polygon key={lane} points={`${x},${y} ${left},${edge} ${right},${edge}`} />;
        })}
      </g>
    );
  });
}
