import { useState } from "react";
import { api } from "../api/client";
import { useAnswer } from "../api/useAnswer";
import { CellValue } from "../ui/DataTable";
import { asSentence } from "../ui/format";
import { Notice } from "../ui/Notice";
import { useNodeAnswer, type NodeInRun } from "./useNodeAnswer";

const inWords = (code: string) => code.replaceAll("_", " ");

function Why({ runId, row }: { runId: string; row: number }) {
  const { value, error, isPending } = useAnswer("why", (signal) => api.why(runId, row, signal));
  return (
    <>
      {isPending && <p className="muted">Reading the inputs again…</p>}
      <Notice tone="error" text={error} />
      {value?.findings.length === 0 && <p className="muted">This row was not found when the inputs were read again.</p>}
      {value?.findings.map(({ place, side, reason, message }, index) => (
        <div key={index}>
          <p className="row">
            <b>{place || side}</b>
            <span className="badge warning">{inWords(reason)}</span>
          </p>
          <p>{asSentence(message)}</p>
        </div>
      ))}
    </>
  );
}

export function Unmatched({ subject }: { subject: NodeInRun }) {
  const { value, error } = useNodeAnswer(subject, api.unmatched);
  const [chosen, setChosen] = useState<number>();
  if (!value) return <Notice tone="error" text={error} />;
  if (value.rows.length === 0) return <p className="empty">No unmatched rows{subject.isRunning && " so far"}.</p>;

  return (
    <div className="unmatched-rows">
      <div className="scroll">
        <table aria-label="Unmatched rows">
          <thead>
            <tr>
              <th />
              <th>Input</th>
              <th>Place</th>
              <th>Outcome</th>
              <th>Row</th>
            </tr>
          </thead>
          <tbody>
            {value.rows.map(({ id, side, place, reason, row }) => (
              <tr key={id} className={id === chosen ? "chosen" : ""} onClick={() => setChosen(id)}>
                <td>
                  <button className="link">Why?</button>
                </td>
                <td>{side}</td>
                <td>{place}</td>
                <td>{inWords(reason)}</td>
                <td>
                  <code>
                    <CellValue value={row} />
                  </code>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <aside className="scroll stack" aria-label="Why" aria-live="polite">
        <h3>Why it has no partner</h3>
        {chosen === undefined ? (
          <p className="muted">Click a row to find out.</p>
        ) : (
          <Why key={chosen} runId={subject.runId} row={chosen} />
        )}
        <code className="muted">{value.rows.find(({ id }) => id === chosen)?.row}</code>
      </aside>
    </div>
  );
}
