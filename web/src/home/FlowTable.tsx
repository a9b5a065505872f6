import { useState } from "react";
import type { FlowList } from "../api/answers";
import { api } from "../api/client";
import { flowLink } from "../route";
import { IconButton } from "../ui/Button";
import { Question } from "../ui/Question";
import { NameQuestion } from "./NameQuestion";

export function FlowTable({ flows, onChanged }: { flows: FlowList["flows"]; onChanged: () => void }) {
  const [asked, setAsked] = useState<{ what: "rename" | "delete"; name: string }>();
  const close = () => setAsked(undefined);

  async function change(name: string, request: (revision: string) => Promise<unknown>) {
    await request((await api.load(name)).revision);
    close();
    onChanged();
  }

  if (flows.length === 0) return <p className="card empty">No flows yet. Start a new one, or open an example below.</p>;
  return (
    <>
      <ul className="card flow-list" aria-label="Flows">
        {flows
          .toSorted((a, b) => b.modified_ms - a.modified_ms)
          .map(({ name, modified_ms }) => (
            <li key={name} className="row">
              <a className="grow clip" href={flowLink(name)}>
                {name}
              </a>
              <time className="muted">
                {new Date(modified_ms).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}
              </time>
              <IconButton icon="edit" label={`Rename ${name}`} onClick={() => setAsked({ what: "rename", name })} />
              <IconButton icon="trash" label={`Delete ${name}`} onClick={() => setAsked({ what: "delete", name })} />
            </li>
          ))}
      </ul>
      {asked?.what === "rename" && (
        <NameQuestion
          title="Rename flow"
          confirm="Rename"
          initial={asked.name}
          onCancel={close}
          onName={(name) =>
            change(asked.name, async (revision) => name === asked.name || api.rename(asked.name, name, revision))
          }
        />
      )}
      {asked?.what === "delete" && (
        <Question
          title="Delete flow"
          confirm="Delete"
          isDangerous
          onCancel={close}
          onConfirm={() => change(asked.name, (revision) => api.remove(asked.name, revision))}
        >
          <p>
            This deletes <b>{asked.name}</b> for good. The files that it reads and writes stay.
          </p>
        </Question>
      )}
    </>
  );
}
