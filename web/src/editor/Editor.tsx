import { useReactFlow } from "@xyflow/react";
import { useEffect, useLayoutEffect, useState } from "react";
import type { StoredFlow } from "../api/answers";
import { api, saveUnderFreeName } from "../api/client";
import type { NodeKind } from "../api/flow";
import { typingPauseMs, useAnswer } from "../api/useAnswer";
import { findNode, meaningOf, newNode, removeParts, type Point } from "../model/graph";
import { applyNode } from "../model/rename";
import { openFlow } from "../route";
import { RunPanel } from "../run/RunPanel";
import { useRun } from "../run/useRun";
import { Button, IconButton } from "../ui/Button";
import { Notice } from "../ui/Notice";
import { Wizard } from "../wizard/Wizard";
import { Canvas, wholeFlowView } from "./Canvas";
import { canvasContext } from "./canvasContext";
import { ConflictDialog } from "./ConflictDialog";
import { FlinkDialog } from "./FlinkDialog";
import { Header } from "./Header";
import { Palette } from "./Palette";
import { freePlace } from "./placement";
import { SqlDialog } from "./SqlDialog";
import { useAutosave } from "./useAutosave";
import { useHistory } from "./useHistory";

interface EditorProps {
  name: string;
  stored: StoredFlow;
  onUnsaved: (name: string | null) => void;
  onReload: () => void;
}

export function Editor({ name, stored, onUnsaved, onReload }: EditorProps) {
  const history = useHistory(stored.flow);
  const { flow, edit } = history;
  const saving = useAutosave(name, stored, flow);
  const runner = useRun(name, flow, stored.run);
  const [configuredId, setConfiguredId] = useState<string>();
  const [inspectedId, setInspectedId] = useState<string>();
  const [shownScript, setShownScript] = useState<"tenon" | "flink">();
  // Closing a wizard checks again, since it may have uploaded a file that the flow already names.
  const checkKey = `${configuredId ?? ""} ${meaningOf(flow)}`;
  const check = useAnswer(checkKey, (signal) => api.check(flow, undefined, signal), { debounceMs: typingPauseMs / 4 });
  const configured = findNode(flow, configuredId);
  const { fitView } = useReactFlow();

  const isSaved = saving.state === "saved";
  useLayoutEffect(() => {
    onUnsaved(isSaved ? null : name);
    return () => onUnsaved(null);
  }, [isSaved, name, onUnsaved]);

  const hasRunPanel = runner.status !== undefined;
  useEffect(() => {
    if (!hasRunPanel) return;
    // React Flow learns of the canvas's new height a frame after the panel opens.
    const timer = setTimeout(() => void fitView(wholeFlowView), 50);
    return () => clearTimeout(timer);
  }, [hasRunPanel, fitView]);

  function add(kind: NodeKind, at?: Point) {
    const node = newNode(flow, kind, at ?? freePlace(flow, kind));
    edit((current) => ({ ...current, nodes: [...current.nodes, node] }));
    if (!at) void fitView(wholeFlowView);
  }

  async function keepAsCopy() {
    openFlow(await saveUnderFreeName(`${name} copy`, flow));
    onUnsaved(null);
  }

  const remove = (ids: string[]) => edit((current) => removeParts(current, ids));

  return (
    <div className="page">
      <Header name={name} history={history} saving={saving} runner={runner} onShowSql={() => setShownScript("tenon")} onExportToFlink={() => setShownScript("flink")} />
      <div className="editor">
        <Palette onAdd={add} />
        <main>
          <div className="banners">
            {saving.state === "failed" ? (
              <Notice
                tone="error"
                text={`Your changes are not saved yet, and saving is being tried again. ${saving.error ?? ""}`}
              >
                <Button onClick={onReload}>Discard them</Button>
              </Notice>
            ) : (
              <Notice tone="error" text={check.error} />
            )}
            <Notice tone="error" text={runner.error}>
              <IconButton icon="close" label="Dismiss" onClick={runner.dismiss} />
            </Notice>
          </div>
          <canvasContext.Provider
            value={{ check: check.value, run: runner.status, configure: setConfiguredId, remove }}
          >
            <Canvas flow={flow} edit={edit} onAdd={add} onSelect={setInspectedId} />
          </canvasContext.Provider>
          <RunPanel flow={flow} runner={runner} inspectedId={inspectedId} onInspect={setInspectedId} />
        </main>
      </div>
      {configured && (
        <Wizard
          flow={flow}
          node={configured}
          onClose={() => setConfiguredId(undefined)}
          onConfigure={(node) => edit((current) => applyNode(current, node))}
        />
      )}
      {shownScript === "flink" && <FlinkDialog name={name} flow={flow} onClose={() => setShownScript(undefined)} />}
      {shownScript === "tenon" && (
        <SqlDialog
          name={name}
          flow={flow}
          check={check.isPending ? undefined : check.value}
          onClose={() => setShownScript(undefined)}
        />
      )}
      {saving.state === "conflict" && <ConflictDialog onLoadTheirs={onReload} onKeepCopy={keepAsCopy} />}
    </div>
  );
}
