import type { AggregateSettings } from "../../api/flow";
import { plainProperties } from "../../model/properties";
import { useInput, useSettings } from "../context";
import { AggregatorField, ExpressionField, TextField, TicksField } from "../fields";
import { ListField } from "../ListField";
import { TimeField, WindowFields } from "./Window";

export function AggregateWindow() {
  const [{ time }, update] = useSettings<AggregateSettings>();
  return (
    <WindowFields durationHint="Leave it empty for one result a group, when the input ends.">
      <TimeField port={0} setting="time" value={time} onChange={(time) => update({ time })} />
    </WindowFields>
  );
}

export function Aggregates() {
  const [{ group_by = [], aggregates }, update] = useSettings<AggregateSettings>();
  const { stream } = useInput(0);
  const paths = new Map(
    [...plainProperties(stream).map(({ path }) => path), ...group_by].map((path) => [path.join("."), path]),
  );
  return (
    <>
      <TicksField
        label="Group by"
        setting="group_by"
        options={[...paths.keys()].map((name) => [name, name])}
        value={group_by.map((path) => path.join("."))}
        onChange={(names) => update({ group_by: names.map((name) => paths.get(name) ?? [name]) })}
      />
      <ListField<AggregateSettings["aggregates"][number]>
        noun="aggregate"
        setting="aggregates"
        items={aggregates}
        blank={{ name: "", aggregator: "sum", expression: "" }}
        onChange={(aggregates) => update({ aggregates })}
      >
        {({ name, aggregator, expression }, set, setting) => (
          <>
            <TextField label="Name" setting={`${setting}.name`} value={name} onChange={(name) => set({ name })} />
            <AggregatorField
              setting={`${setting}.aggregator`}
              value={aggregator}
              onChange={(aggregator) => set({ aggregator })}
            />
            <ExpressionField
              label="Input expression"
              setting={`${setting}.expression`}
              placeholder="What to aggregate; a count needs none"
              streams={[stream]}
              value={expression}
              onChange={(expression) => set({ expression })}
            />
          </>
        )}
      </ListField>
    </>
  );
}
