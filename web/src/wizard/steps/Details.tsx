import type { FlowNode, SettingsByKind } from "../../api/flow";
import { canFeed, findNode, withInput, withName, withoutInputs, withSidesSwapped } from "../../model/graph";
import { kinds } from "../../model/kinds";
import { useSettings, useWizard } from "../context";
import { Problems } from "../Field";
import { DurationField, SelectField, TextField, TicksField, YesNoField } from "../fields";
import { JoinTimeFields } from "./Window";

export function NameField({ hint = "Nodes further on call this node’s events by it." }: { hint?: string }) {
  const { draft, change } = useWizard();
  return (
    <TextField
      label="Node name"
      setting="name"
      hint={hint}
      data-autofocus
      value={draft.name}
      onChange={(name) => change((node) => withName(node, name))}
    />
  );
}

function withChosenInput(node: FlowNode, port: number, id: string): FlowNode {
  if (id === "") return withoutInputs(node, (_, other) => other === port);
  const takesOtherSide = node.inputs[1 - port] === id && kinds[node.kind].outcomes?.includes("right_only") === false;
  return takesOtherSide ? withSidesSwapped(node) : withInput(node, id, port);
}

function withTickedInputs(node: FlowNode, ids: string[]): FlowNode {
  const rest = withoutInputs(node, (input) => input === null || !ids.includes(input));
  return ids.filter((id) => !rest.inputs.includes(id)).reduce((linked, id) => withInput(linked, id), rest);
}

/** The links of the canvas, in a form that the keyboard can reach. */
export function InputFields() {
  const { flow, draft, change } = useWizard();
  const { ports } = kinds[draft.kind];
  const options = flow.nodes
    .filter((node) => canFeed(flow, node, draft))
    .map(({ id, name }): [string, string] => [id, name]);

  if (ports === "many") {
    const linked = draft.inputs.flatMap((id) => findNode(flow, id)?.id ?? []);
    return (
      <TicksField
        label="Inputs"
        setting="inputs"
        options={options}
        value={linked}
        onChange={(ids) => change((node) => withTickedInputs(node, ids))}
      />
    );
  }
  return (
    <div>
      <div className="columns">
        {ports.map((name, port) => (
          <SelectField
            key={name}
            label={ports.length > 1 ? `${name} source` : name}
            none="Not connected"
            options={options}
            value={draft.inputs[port] ?? ""}
            onChange={(id) => change((node) => withChosenInput(node, port, id))}
          />
        ))}
      </div>
      <Problems setting="inputs" />
    </div>
  );
}

export function Details() {
  return (
    <>
      <NameField />
      <InputFields />
    </>
  );
}

export function TemporalDetails() {
  const [{ tolerance }, update] = useSettings<SettingsByKind["temporal_join"]>();
  return (
    <>
      <div className="columns">
        <NameField />
        <DurationField
          label="Oldest version to use"
          setting="tolerance"
          hint="Leave it empty to accept a version of any age."
          value={tolerance}
          onChange={(tolerance) => update({ tolerance })}
        />
      </div>
      <InputFields />
      <JoinTimeFields />
    </>
  );
}

export function KeyedDetails() {
  const [{ one_to_one }, update] = useSettings<SettingsByKind["keyed_join"]>();
  return (
    <>
      <Details />
      <YesNoField
        label="Match each key only once"
        setting="one_to_one"
        hint="Further events of that key are then counted as duplicates."
        value={one_to_one}
        onChange={(one_to_one) => update({ one_to_one })}
      />
    </>
  );
}

export function LookupDetails() {
  const [{ cache_ttl }, update] = useSettings<SettingsByKind["lookup"]>();
  return (
    <>
      <Details />
      <DurationField
        label="Remember each answer for"
        setting="cache_ttl"
        hint="Leave it empty to ask every time."
        value={cache_ttl}
        onChange={(cache_ttl) => update({ cache_ttl })}
      />
    </>
  );
}
