import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { hasStatus, messageOf } from "./client";

export interface Answer<Value> {
  /** While a new question is pending, these two are still those of the one before. */
  value: Value | undefined;
  error: string | undefined;
  isPending: boolean;
}

interface Timing<Value> {
  /** How long a changed key must rest before it is asked for. */
  debounceMs?: number;
  /** When to ask the same again, if at all. */
  refreshMs?: (value: Value) => number | null;
}

export const typingPauseMs = 200;
const reconnectMs = 2000;

/** Asks whenever the key changes, and drops the answers to earlier keys. A null key asks nothing. */
export function useAnswer<Value>(
  key: string | null,
  ask: (signal: AbortSignal) => Promise<Value>,
  timing: Timing<Value> = {},
): Answer<Value> {
  const [settled, setSettled] = useState<{ key: string; value?: Value; error?: string }>();
  const latest = useRef({ ask, timing, hasAnswered: false });
  useLayoutEffect(() => {
    latest.current = { ask, timing, hasAnswered: settled !== undefined };
  });

  useEffect(() => {
    if (key === null) return;
    const stale = new AbortController();
    let timer: number;
    const askIn = (delay: number | null | undefined) => {
      if (typeof delay !== "number") return;
      timer = setTimeout(() => {
        latest.current.ask(stale.signal).then(
          (value) => {
            if (stale.signal.aborted) return;
            setSettled({ key, value });
            askIn(latest.current.timing.refreshMs?.(value));
          },
          (error: unknown) => {
            if (stale.signal.aborted) return;
            setSettled({ key, error: messageOf(error) });
            if (hasStatus(error, 0)) askIn(reconnectMs);
          },
        );
      }, delay);
    };
    askIn(latest.current.hasAnswered ? (latest.current.timing.debounceMs ?? 0) : 0);
    return () => {
      stale.abort();
      clearTimeout(timer);
    };
  }, [key]);

  if (key === null) return { value: undefined, error: undefined, isPending: false };
  return { value: settled?.value, error: settled?.error, isPending: settled?.key !== key };
}
