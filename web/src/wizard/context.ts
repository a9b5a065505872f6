import { createContext, useContext } from "react";
import type { NodeCheck, Problem, Stream } from "../api/answers";
import type { Flow, FlowNode } from "../api/flow";
import { findNode, withSettings } from "../model/graph";

export interface WizardContext {
  /** With the draft in it. */
  flow: Flow;
  draft: FlowNode;
  change: (change: (draft: FlowNode) => FlowNode) => void;
  /** The server's latest word on the draft, which may be a keystroke behind. */
  check: NodeCheck | undefined;
  /** Asks the server again about the same draft, after a file has changed. */
  recheck: () => void;
  /** Says that a field for that setting is on the screen, until the result is called. */
  claim: (setting: string) => () => void;
  /** Those of them that belong at the field for that setting. */
  at: (setting: string, problems: Problem[] | undefined) => Problem[];
}

export const wizardContext = createContext<WizardContext | null>(null);

export function useWizard(): WizardContext {
  const context = useContext(wizardContext);
  if (!context) throw new Error("A step is outside its wizard.");
  return context;
}

/** The draft's settings, as the type that the calling step is listed for. */
export function useSettings<Settings>(): [Partial<Settings>, (patch: Partial<Settings>) => void] {
  const { draft, change } = useWizard();
  return [draft.settings as Partial<Settings>, (patch) => change((node) => withSettings(node, patch))];
}

export interface Input {
  name: string;
  stream: Stream | undefined;
}

export function useInput(port: number): Input {
  const { flow, draft, check } = useWizard();
  const stream = check?.inputs[port] ?? undefined;
  return { name: stream?.name ?? findNode(flow, draft.inputs[port])?.name ?? `input ${port + 1}`, stream };
}
