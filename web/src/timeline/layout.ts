// Where the parts of a timeline stand, in pixels.

import type { Timeline } from "../api/answers";

export const gutter = 150;
const margin = 26;
const axisHeight = 20;
const mostWindows = 150;
const second = 1000;
const day = 86400 * second;
const tickSteps = [
  1,
  10,
  100,
  ...[1, 5, 15, 30, 60, 300, 900, 1800, 3600, 10800, 21600, 43200].map((n) => n * second),
  ...[1, 2, 7, 30, 90, 365, 3650, 365000].map((n) => n * day),
];

export type Layout = ReturnType<typeof layOut>;

function multiplesWithin(step: number, from: number, to: number): number[] {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.max(Math.floor(to / step) - first + 1, 0) }, (_, index) => (first + index) * step);
}

function tickText(time: number, step: number): string {
  const text = new Date(time).toISOString();
  if (time % day === 0) return text.slice(0, 10);
  return text.slice(11, step < second ? 23 : step < 60 * second ? 19 : 16);
}

export function layOut({ lanes, windows }: Timeline, width: number, height: number) {
  const times = lanes.flatMap(({ rows }) => rows.flatMap(({ time_ms }) => time_ms ?? []));
  const [earliest, latest] = times.length > 0 ? [Math.min(...times), Math.max(...times)] : [0, 0];
  const padding = (latest - earliest) * 0.03 || 60 * second;
  const [from, to] = [earliest - padding, latest + padding];
  const [left, right, bottom] = [gutter + margin, width - margin, height - axisHeight];
  const xOf = (time: number) =>
    Math.min(Math.max(left + ((time - from) / (to - from)) * (right - left), gutter), width);
  const laneHeight = bottom / lanes.length;
  const laneY = (lane: number) => (lane + 0.5) * laneHeight;

  const dots = lanes.map(({ rows }, lane) => {
    const isTimed = rows.some(({ time_ms }) => time_ms !== null);
    let stackedAt = -Infinity;
    let stacked = 0;
    let labelEnd = -Infinity;
    return rows.map((row, index) => {
      const spread = left + ((index + 0.5) / rows.length) * (right - left);
      const x = row.time_ms !== null ? xOf(row.time_ms) : isTimed ? gutter + 8 : spread;
      // Rows of nearly one time stand above and below each other.
      [stackedAt, stacked] = Math.abs(x - stackedAt) < 8 ? [stackedAt, stacked + 1] : [x, 0];
      const halfLabel = Math.min(row.label.length, 12) * 3.2 + 2;
      const hasLabel = x - halfLabel > labelEnd;
      if (hasLabel) labelEnd = x + halfLabel;
      return { row, lane, index, x, y: laneY(lane) + ([0, 8, -8][stacked % 3] ?? 0) * (lane === 0 ? 1 : -1), hasLabel };
    });
  });

  const step = tickSteps.find((some) => ((to - from) / some) * 90 < right - left) ?? to - from;
  const ticks =
    times.length > 0
      ? multiplesWithin(step, from, to).map((time) => ({ x: xOf(time), text: tickText(time, step) }))
      : [];

  const showsWindows =
    windows && times.length > 0 && (to - from + windows.duration_ms) / windows.slide_ms <= mostWindows;
  const spans = showsWindows
    ? multiplesWithin(windows.slide_ms, from - windows.duration_ms, to).map((start) => ({
        left: xOf(start),
        right: xOf(start + windows.duration_ms),
        number: Math.abs(start / windows.slide_ms),
      }))
    : [];

  return { dots, ticks, spans, xOf, laneY, bottom, width };
}
