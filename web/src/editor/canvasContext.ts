import { createContext, useContext } from "react";
import type { FlowCheck, RunStatus } from "../api/answers";

/** What cards and links show and do, beyond the flow itself. */
export interface CanvasContext {
  check: FlowCheck | undefined;
  run: RunStatus | undefined;
  configure: (id: string) => void;
  remove: (ids: string[]) => void;
}

export const canvasContext = createContext<CanvasContext | null>(null);

export function useCanvas(): CanvasContext {
  const context = useContext(canvasContext);
  if (!context) throw new Error("A card or link is outside the canvas.");
  return context;
}
