import type { Duration } from "../api/flow";

export const units = { ms: "milliseconds", s: "seconds", m: "minutes", h: "hours", d: "days" };
export type Unit = keyof typeof units;

export function splitDuration(duration: Duration | undefined): { amount: string; unit: Unit } | null {
  const [, amount, unit] = /^(.+?)\s*(ms|s|m|h|d)$/.exec(duration ?? "") ?? [];
  return amount ? { amount, unit: unit as Unit } : null;
}

export function describeDuration(duration: Duration): string {
  const parts = splitDuration(duration);
  if (!parts || Number.isNaN(Number(parts.amount))) return duration;
  const unit = units[parts.unit];
  return `${parts.amount} ${Math.abs(Number(parts.amount)) === 1 ? unit.slice(0, -1) : unit}`;
}
