import { useCallback, useState } from "react";
import type { Problem } from "../api/answers";

/** Sends each problem to the most specific field on the screen. One that has none is at the empty setting. */
export function useProblemPlaces() {
  const [claimed, setClaimed] = useState<string[]>([]);

  const claim = useCallback((setting: string) => {
    setClaimed((settings) => [...settings, setting]);
    return () => setClaimed((settings) => settings.filter((other) => other !== setting));
  }, []);

  const placeOf = ({ setting }: Problem) =>
    claimed.filter((field) => `${setting}.`.startsWith(`${field}.`)).sort((a, b) => b.length - a.length)[0] ?? "";

  return {
    claim,
    at: (setting: string, problems: Problem[] = []) => problems.filter((problem) => placeOf(problem) === setting),
  };
}
