import type { NodeStatus, SideLedger } from "../api/answers";
import { countOf, formatCount } from "../ui/format";

const outcomes = {
  matched: { title: "Matched", about: "Found at least one partner" },
  unmatched: { title: "Unmatched", about: "Can no longer find a partner" },
  late: { title: "Late", about: "Arrived behind the watermark" },
  duplicate: { title: "Duplicate", about: "Its key had already matched or was waiting" },
  held: { title: "Held", about: "Still waiting for a partner" },
};
const outcomeNames = Object.keys(outcomes) as (keyof typeof outcomes)[];

function SideRow({ side }: { side: SideLedger }) {
  return (
    <tr>
      <td>{side.name}</td>
      <td className="number">{formatCount(side.rows)}</td>
      {outcomeNames.map((name) => (
        <td key={name} className="number">
          {formatCount(side[name])}
        </td>
      ))}
      <td aria-hidden>
        <span className="shares">
          {outcomeNames.map((name) => (
            <i key={name} className={name} style={{ flexGrow: side[name] }} />
          ))}
        </span>
      </td>
    </tr>
  );
}

export function Ledger({ status }: { status: NodeStatus }) {
  return (
    <div className="ledger scroll stack">
      <dl className="row">
        <div>
          <dt>Rows given</dt>
          <dd>{formatCount(status.rows)}</dd>
        </div>
        <div>
          <dt>Watermark</dt>
          <dd>{status.watermark === "end" ? "Ended" : (status.watermark ?? "None")}</dd>
        </div>
        {status.rejected > 0 && (
          <div>
            <dt>Bad rows skipped</dt>
            <dd>{formatCount(status.rejected)}</dd>
          </div>
        )}
      </dl>
      {status.joins.map((join, index) => (
        <table key={index} aria-label="Ledger">
          {status.joins.length > 1 && (
            <caption>
              {join.kind}: {countOf(join.emitted, "result")}
            </caption>
          )}
          <thead>
            <tr>
              <th>Input</th>
              <th className="number">Rows</th>
              {outcomeNames.map((name) => (
                <th key={name} className="number" title={outcomes[name].about}>
                  <i className={`swatch ${name}`} />
                  {outcomes[name].title}
                </th>
              ))}
              <th aria-hidden />
            </tr>
          </thead>
          <tbody>
            {join.sides.map((side, port) => (
              <SideRow key={port} side={side} />
            ))}
          </tbody>
        </table>
      ))}
    </div>
  );
}
