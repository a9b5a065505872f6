import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { typingPauseMs, useAnswer, type Answer } from "../api/useAnswer";
import { keptOutcomes } from "../model/outcomes";
import { TimelineChart } from "../timeline/TimelineChart";
import { IconButton } from "../ui/Button";
import { DataTable } from "../ui/DataTable";
import { asSentence, countOf } from "../ui/format";
import { useWizard } from "./context";

function Frame({ title, answer, children }: { title: string; answer: Answer<unknown>; children: ReactNode }) {
  const [isOpen, setOpen] = useState(true);
  return (
    <section className={`preview ${isOpen ? "open" : ""}`} aria-label={title} aria-busy={answer.isPending}>
      <header className="row">
        <h3 className="grow">{title}</h3>
        <IconButton icon={isOpen ? "down" : "up"} label={isOpen ? "Hide" : "Show"} onClick={() => setOpen(!isOpen)} />
      </header>
      {isOpen &&
        (children ?? (
          <p className="empty">
            {answer.isPending ? "Reading…" : `Nothing to show yet. ${asSentence(answer.error ?? "")}`}
          </p>
        ))}
    </section>
  );
}

/** `version` changes whenever the answer may. */
export function TimelinePreview({ version }: { version: string }) {
  const { flow, draft } = useWizard();
  const answer = useAnswer(version, (signal) => api.timeline(flow, draft.id, signal), { debounceMs: typingPauseMs });
  return (
    <Frame title="Timeline" answer={answer}>
      {answer.value && <TimelineChart timeline={answer.value} keep={keptOutcomes(draft)} />}
    </Frame>
  );
}

export function SamplePreview({ version }: { version: string }) {
  const { flow, draft, check } = useWizard();
  const answer = useAnswer(check?.status === "ok" ? version : null, (signal) => api.sample(flow, draft.id, signal), {
    debounceMs: typingPauseMs,
  });
  return (
    <Frame title="Sample" answer={answer}>
      {answer.value && (
        <DataTable
          label="Sample rows"
          table={answer.value}
          caption={`A sample of ${countOf(answer.value.rows.length, "row")}`}
        />
      )}
    </Frame>
  );
}
