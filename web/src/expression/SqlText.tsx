import { Fragment } from "react";
import { tokenize } from "./tokens";

export function SqlText({ sql }: { sql: string }) {
  const tokens = tokenize(sql);
  return (
    <pre className="sql-text scroll" tabIndex={0}>
      {tokens.map(({ kind, text, from }, index) => (
        <Fragment key={from}>
          <span className={`token-${kind}`}>{text}</span>
          {sql.slice(from + text.length, tokens[index + 1]?.from)}
        </Fragment>
      ))}
    </pre>
  );
}
