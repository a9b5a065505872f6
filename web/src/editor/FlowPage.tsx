import { ReactFlowProvider } from "@xyflow/react";
import { useState } from "react";
import { api } from "../api/client";
import { useAnswer } from "../api/useAnswer";
import { homeLink } from "../route";
import { Brand } from "../ui/Brand";
import { Notice } from "../ui/Notice";
import { Editor } from "./Editor";
import { withEverythingPlaced } from "./placement";

export function FlowPage({ name, onUnsaved }: { name: string; onUnsaved: (name: string | null) => void }) {
  const [loads, setLoads] = useState(0);
  const stored = useAnswer(`load ${loads}`, async () => {
    const loaded = await api.load(name);
    return { ...loaded, flow: withEverythingPlaced(loaded.flow) };
  });

  if (stored.isPending || !stored.value) {
    return (
      <div className="page">
        <header className="top-bar">
          <Brand />
        </header>
        <main className="home">
          <Notice tone="error" text={stored.error}>
            <a href={homeLink}>All flows</a>
          </Notice>
        </main>
      </div>
    );
  }
  return (
    <ReactFlowProvider>
      <Editor name={name} stored={stored.value} onUnsaved={onUnsaved} onReload={() => setLoads(loads + 1)} />
    </ReactFlowProvider>
  );
}
