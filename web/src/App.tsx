import { useEffect, useState } from "react";
import { FlowPage } from "./editor/FlowPage";
import { Home } from "./home/Home";
import { useFlowInAddress } from "./route";

export function App() {
  const wanted = useFlowInAddress();
  // A flow stays on the screen until it is saved, wherever the address has gone.
  const [unsaved, setUnsaved] = useState<string | null>(null);
  const name = unsaved ?? wanted;

  useEffect(() => {
    document.title = name === null ? "Tenon" : `${name} · Tenon`;
  }, [name]);

  return name === null ? <Home /> : <FlowPage key={name} name={name} onUnsaved={setUnsaved} />;
}
