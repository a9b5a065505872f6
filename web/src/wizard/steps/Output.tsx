import { useState, type ReactNode } from "react";
import type { OutputProperty } from "../../api/answers";
import type { OutputEdit, PropertySource } from "../../api/flow";
import { samePath } from "../../model/properties";
import { Button, IconButton } from "../../ui/Button";
import { useInput, useSettings, useWizard } from "../context";
import { Problems } from "../Field";
import { TypeName } from "../PropertyTree";

type Change = Pick<OutputEdit, "name" | "removed">;

function withChange(edits: OutputEdit[], sources: PropertySource[], change: Change): OutputEdit[] {
  return sources.reduce((result, { side, path }) => {
    const index = result.findIndex((edit) => edit.side === side && samePath(edit.path, path));
    return index < 0
      ? [...result, { side, path, ...change }]
      : result.with(index, { side, path, ...result[index], ...change });
  }, edits);
}

function withDepths(properties: OutputProperty[], depth = 0): { property: OutputProperty; depth: number }[] {
  return properties.flatMap((property) => [{ property, depth }, ...withDepths(property.children, depth + 1)]);
}

function useSideNames() {
  return { left: useInput(0).name, right: useInput(1).name, own: "" };
}

function NameInput({ name, onDone }: { name: string; onDone: (name: string) => void }) {
  return (
    <input
      aria-label="New name"
      autoFocus
      spellCheck={false}
      defaultValue={name}
      onFocus={({ target }) => target.select()}
      onBlur={({ target }) => onDone(target.value.trim() || name)}
      onKeyDown={(event) => {
        if (event.key !== "Enter" && event.key !== "Escape") return;
        event.preventDefault();
        if (event.key === "Escape") event.currentTarget.value = name;
        event.currentTarget.blur();
      }}
    />
  );
}

interface RowProps {
  property: OutputProperty;
  depth?: number;
  onRename?: (name: string) => void;
  children: ReactNode;
}

function PropertyRow({ property, depth = 0, onRename, children }: RowProps) {
  const [isRenaming, setRenaming] = useState(false);
  const sideNames = useSideNames();
  const origin = property.sources
    .map(({ side, path }) => [sideNames[side], ...path].filter(Boolean).join("."))
    .join(" + ");

  function finish(name: string) {
    setRenaming(false);
    if (name !== property.name) onRename?.(name);
  }

  return (
    <tr aria-label={origin} className={property.conflicts ? "conflict" : ""}>
      <td>
        <span className="row" style={{ paddingLeft: depth * 20 }}>
          {isRenaming ? <NameInput name={property.name} onDone={finish} /> : <b className="clip">{property.name}</b>}
          {property.conflicts && <span className="badge failed">name conflict</span>}
          {property.is_event_time && <span className="badge">event time</span>}
          {property.is_always_null && <span className="badge stopped">always NULL</span>}
          {onRename && !isRenaming && <IconButton icon="edit" label="Rename" onClick={() => setRenaming(true)} />}
        </span>
      </td>
      <td>
        <TypeName type={property.type} />
      </td>
      <td className="muted">{origin}</td>
      <td>{children}</td>
    </tr>
  );
}

function PropertyTable({ title, children }: { title: string; children: ReactNode }) {
  return (
    <table className="properties" aria-label={title}>
      <thead>
        <tr>
          <th>{title}</th>
          <th>Type</th>
          <th>From</th>
          <th />
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

export function Output() {
  const merged = useWizard().check?.merged;
  const [{ output = [] }, update] = useSettings<{ output: OutputEdit[] }>();
  const sideNames = useSideNames();
  if (!merged) return <p className="empty">The properties show here once the steps before are complete.</p>;

  const kept = withDepths(merged.kept);
  const prefixable = kept
    .map(({ property }) => property)
    .filter(({ conflicts, sources }) => conflicts && sources[0]?.side === "right");
  const apply = ({ sources }: OutputProperty, change: Change) =>
    update({ output: withChange(output, sources, change) });
  const prefixAll = () =>
    update({
      output: prefixable.reduce(
        (edits, { name, sources }) => withChange(edits, sources, { name: `${sideNames.right}_${name}` }),
        output,
      ),
    });

  return (
    <>
      <PropertyTable title="Properties to keep">
        {kept.map(({ property, depth }) => (
          <PropertyRow
            key={JSON.stringify(property.sources)}
            property={property}
            depth={depth}
            onRename={(name) => apply(property, { name })}
          >
            <IconButton icon="remove" label="Remove" onClick={() => apply(property, { removed: true })} />
          </PropertyRow>
        ))}
      </PropertyTable>
      {merged.removed.length > 0 && (
        <PropertyTable title="Removed properties">
          {merged.removed.map((property) => (
            <PropertyRow key={JSON.stringify(property.sources)} property={property}>
              <IconButton icon="add" label="Restore" onClick={() => apply(property, { removed: false })} />
            </PropertyRow>
          ))}
        </PropertyTable>
      )}
      <div className="row output-problems">
        <div className="grow">
          <Problems setting="output" />
        </div>
        {prefixable.length > 0 && <Button onClick={prefixAll}>Prefix conflicts with {sideNames.right}_</Button>}
        {output.length > 0 && (
          <Button look="quiet" icon="undo" onClick={() => update({ output: [] })}>
            Reset
          </Button>
        )}
      </div>
    </>
  );
}
