import type { Property, Stream } from "../api/answers";

export function TypeName({ type }: { type: string }) {
  // The fields of a nested type stand in the rows below it.
  return (
    <code className="type" title={type}>
      {type.replace(/ROW<.*/, (row) => (row === type ? "ROW" : "ROW…>"))}
    </code>
  );
}

function Branches({ properties }: { properties: Property[] }) {
  return (
    <ul>
      {properties.map(({ name, sql, type, is_event_time, children }) => {
        const line = (
          <span className="row" title={sql}>
            <span className="clip">{name}</span>
            {is_event_time && <span className="badge">event time</span>}
            <span className="grow" />
            <TypeName type={type} />
          </span>
        );
        return (
          <li key={sql}>
            {children.length === 0 ? (
              line
            ) : (
              <details open>
                <summary>{line}</summary>
                <Branches properties={children} />
              </details>
            )}
          </li>
        );
      })}
    </ul>
  );
}

export function PropertyTree({ streams }: { streams: Stream[] }) {
  return (
    <aside className="property-tree scroll" aria-label="Input properties">
      {streams.length === 0 && <p className="muted">Connect an input that has no problem to see its properties.</p>}
      {streams.map(({ name, properties }, port) => (
        <section key={port}>
          <h3>{name}</h3>
          <Branches properties={properties} />
        </section>
      ))}
    </aside>
  );
}

export function PropertyChips({ properties }: { properties: Property[] }) {
  return (
    <div className="ticks grow">
      {properties.map(({ name, type }) => (
        <span key={name} className="check">
          {name} <TypeName type={type} />
        </span>
      ))}
    </div>
  );
}
