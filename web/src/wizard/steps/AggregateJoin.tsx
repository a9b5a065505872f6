import type { AggregateJoinSettings, Branch } from "../../api/flow";
import { branchesOf } from "../../model/graph";
import { useInput, useSettings, useWizard } from "../context";
import { Field, Problems } from "../Field";
import { AggregatorField, DurationField, ExpressionField, SelectField, TextField, YesNoField } from "../fields";
import { PropertyChips } from "../PropertyTree";
import { TimeField } from "./Window";

const emptyValues: [NonNullable<Branch["empty"]>, string][] = [
  ["null", "NULL"],
  ["zero", "0"],
];

function BranchFields({ port, branch, set }: { port: number; branch: Branch; set: (patch: Branch) => void }) {
  const { name, stream } = useInput(port);
  const setting = `branches.${port}`;
  return (
    <fieldset className="branch">
      <legend>
        <span className={`presence lane-${port % 4}`} />
        {name}
      </legend>
      <div className="columns">
        <TextField
          label="Branch name"
          setting={`${setting}.name`}
          placeholder={name}
          value={branch.name}
          onChange={(name) => set({ name: name || undefined })}
        />
        <ExpressionField
          label="Key expression"
          setting={`${setting}.key`}
          placeholder="A property or an expression"
          streams={[stream]}
          value={branch.key}
          onChange={(key) => set({ key })}
        />
        <TimeField
          port={port}
          label="Event time"
          setting={`${setting}.time`}
          value={branch.time}
          onChange={(time) => set({ time })}
        />
      </div>
      <div className="columns">
        <AggregatorField
          setting={`${setting}.aggregator`}
          value={branch.aggregator}
          onChange={(aggregator) => set({ aggregator })}
        />
        <ExpressionField
          label="Input expression"
          setting={`${setting}.value`}
          placeholder="What to aggregate; a count needs none"
          streams={[stream]}
          value={branch.value}
          onChange={(value) => set({ value })}
        />
        <SelectField
          label="Value for no events"
          setting={`${setting}.empty`}
          options={emptyValues}
          value={branch.empty ?? "null"}
          onChange={(empty) => set({ empty })}
        />
      </div>
      <Problems setting={setting} />
    </fieldset>
  );
}

export function Branches() {
  const [, update] = useSettings<AggregateJoinSettings>();
  const branches = branchesOf(useWizard().draft);
  if (branches.length === 0) return <p className="empty">Each input that you connect is a branch.</p>;
  return branches.map((branch, port) => (
    <BranchFields
      key={port}
      port={port}
      branch={branch}
      set={(patch) => update({ branches: branches.with(port, { ...branch, ...patch }) })}
    />
  ));
}

export function BranchResult() {
  const [{ window_length, output_name, single_side }, update] = useSettings<AggregateJoinSettings>();
  const result = useWizard().check?.output?.properties.find(({ name }) => name === output_name);
  const first = useInput(0).name;
  return (
    <>
      <div className="columns">
        <DurationField
          label="Window length"
          setting="window_length"
          value={window_length}
          onChange={(window_length) => update({ window_length })}
        />
        <TextField
          label="Output name"
          setting="output_name"
          hint="It holds the key, and a field for each branch."
          value={output_name}
          onChange={(output_name) => update({ output_name })}
        />
      </div>
      <div className="columns">
        <YesNoField
          label={`Give results only for the events of ${first}`}
          setting="single_side"
          hint="Each result then keeps that event’s properties."
          value={single_side}
          onChange={(single_side) => update({ single_side })}
        />
        {result && (
          <Field label={`Fields of ${result.name}`}>
            <PropertyChips properties={result.children} />
          </Field>
        )}
      </div>
    </>
  );
}
