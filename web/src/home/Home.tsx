import { useState } from "react";
import { api, saveUnderFreeName } from "../api/client";
import type { Flow } from "../api/flow";
import { useAction } from "../api/useAction";
import { useAnswer } from "../api/useAnswer";
import { emptyFlow } from "../model/graph";
import { openFlow } from "../route";
import { Brand } from "../ui/Brand";
import { Button, FileButton } from "../ui/Button";
import { KindIcon } from "../ui/Icon";
import { Notice } from "../ui/Notice";
import { FlowTable } from "./FlowTable";
import { NameQuestion } from "./NameQuestion";

async function createFlow(name: string) {
  await api.save(name, emptyFlow, null);
  openFlow(name);
}

async function importFlow(file: File) {
  let flow: Flow;
  try {
    // The server refuses to store JSON that is no flow.
    flow = JSON.parse(await file.text()) as Flow;
  } catch {
    throw new Error(`${file.name} is not a flow: it is not JSON.`);
  }
  const name = file.name
    .replace(/(\.flow)?\.json$/i, "")
    .replace(/[^\p{L}\d ._-]/gu, "")
    .replace(/^[ .]+/, "")
    .trim();
  openFlow(await saveUnderFreeName(name || "Imported flow", flow));
}

async function openExample(name: string, flow: Flow) {
  await api.installExamples();
  openFlow(await saveUnderFreeName(name, flow));
}

export function Home() {
  const [changes, setChanges] = useState(0);
  const [isNaming, setNaming] = useState(false);
  const list = useAnswer(`flows ${changes}`, api.flows);
  const examples = useAnswer("examples", api.examples);
  const action = useAction();

  return (
    <div className="page">
      <header className="top-bar">
        <Brand />
        <span className="grow" />
        {list.value && <span className="muted clip">Workspace: {list.value.workspace}</span>}
      </header>
      <main className="scroll">
        <div className="home stack">
          <div className="row">
            <div className="grow">
              <h1>Flows</h1>
              <p className="muted">Join streams of events, watch them run, and see why a row did or did not match.</p>
            </div>
            <FileButton accept=".json" onFile={(file) => action.perform(() => importFlow(file))}>
              Import
            </FileButton>
            <Button look="primary" icon="add" onClick={() => setNaming(true)}>
              New flow
            </Button>
          </div>
          <Notice tone="error" text={action.error ?? list.error} />
          {list.value && <FlowTable flows={list.value.flows} onChanged={() => setChanges(changes + 1)} />}
          {examples.value && <h2>Start from an example</h2>}
          <ul className="examples" aria-label="Examples">
            {examples.value?.flows.map(({ name, about, flow }) => (
              <li key={name}>
                <button
                  className="card"
                  disabled={action.isBusy}
                  onClick={() => action.perform(() => openExample(name, flow))}
                >
                  <span className="row">
                    {[...new Set(flow.nodes.map(({ kind }) => kind))].map((kind) => (
                      <KindIcon key={kind} kind={kind} />
                    ))}
                  </span>
                  <b>{name}</b>
                  <span className="muted">{about}</span>
                </button>
              </li>
            ))}
          </ul>
        </div>
      </main>
      {isNaming && (
        <NameQuestion
          title="New flow"
          confirm="Create"
          initial=""
          onName={createFlow}
          onCancel={() => setNaming(false)}
        />
      )}
    </div>
  );
}
