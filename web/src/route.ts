// The open flow is named in the hash, so that the token in the query survives every move and reload.

import { useSyncExternalStore } from "react";

export const homeLink = "#";

export function flowLink(name: string): string {
  return `#${new URLSearchParams({ flow: name }).toString()}`;
}

export function openFlow(name: string) {
  location.hash = flowLink(name);
}

function subscribe(notify: () => void) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

export function useFlowInAddress(): string | null {
  return useSyncExternalStore(subscribe, () => new URLSearchParams(location.hash.slice(1)).get("flow"));
}
