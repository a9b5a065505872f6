import type { JoinSettings, Outcome } from "../../api/flow";
import { kinds } from "../../model/kinds";
import { joinTypeName, keptOutcomes } from "../../model/outcomes";
import { useInput, useSettings, useWizard } from "../context";
import { Problems } from "../Field";

function Presence({ isThere, lane }: { isThere: boolean; lane: number }) {
  return (
    <td>
      <span className={`presence ${isThere ? `lane-${lane}` : "absent"}`} />
      {isThere ? "Event" : "No event"}
    </td>
  );
}

export function Matching() {
  const { draft } = useWizard();
  const [, update] = useSettings<JoinSettings>();
  const left = useInput(0).name;
  const right = useInput(1).name;
  const offered = kinds[draft.kind].outcomes ?? [];
  const keep = keptOutcomes(draft) ?? [];
  const waitsForPartners = draft.kind !== "latest_join" && draft.kind !== "lookup";
  const results = {
    matched: "Each pair, merged into one event",
    left_only: `Each unmatched event of ${left}, with NULL for ${right}`,
    right_only: `Each unmatched event of ${right}, with NULL for ${left}`,
  };
  const toggle = (toggled: Outcome) =>
    update({ keep: offered.filter((outcome) => keep.includes(outcome) !== (outcome === toggled)) });

  return (
    <>
      <table className="matching" aria-label="Join type">
        <thead>
          <tr>
            <th>Keep</th>
            <th>{left}</th>
            <th>{right}</th>
            <th>Result</th>
          </tr>
        </thead>
        <tbody>
          {offered.map((outcome) => (
            <tr key={outcome} className={keep.includes(outcome) ? "chosen" : ""} onClick={() => toggle(outcome)}>
              <td>
                <input type="checkbox" aria-label={results[outcome]} checked={keep.includes(outcome)} readOnly />
              </td>
              <Presence lane={0} isThere={outcome !== "right_only"} />
              <Presence lane={1} isThere={outcome !== "left_only"} />
              <td>{results[outcome]}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <Problems setting="keep" />
      {keep.length > 0 && (
        <p className="row">
          <span className="badge" role="status">
            {joinTypeName(keep)}
          </span>
          {waitsForPartners && keep.some((outcome) => outcome !== "matched") && (
            <span className="muted">An unmatched event comes out only once no partner can still arrive.</span>
          )}
        </p>
      )}
    </>
  );
}
