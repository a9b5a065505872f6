import type { Flow, FlowNode, SourceSettings } from "../../api/flow";
import { hasInitialName, isNameTaken, withSettings } from "../../model/graph";
import { onlyTimestamp } from "../../model/properties";
import { fileStem } from "../../ui/format";
import { Button } from "../../ui/Button";
import { ConnectorFields } from "../connectors/ConnectorFields";
import { connectorOf, sourceConnectors } from "../connectors/connectors";
import { FilePicker } from "../connectors/FilePicker";
import { PrimaryKeyField } from "../connectors/PrimaryKeyField";
import { useInput, useSettings, useWizard } from "../context";
import { DurationField, SelectField, TextField } from "../fields";
import { ListField } from "../ListField";
import { PropertyChips } from "../PropertyTree";
import { NameField } from "./Details";

const commonTypes = ["STRING", "BIGINT", "DOUBLE", "DECIMAL(18, 2)", "BOOLEAN", "TIMESTAMP(3)", "DATE"];

/** A node that has no name of its own yet takes the file's, and another file has its event time found anew. */
function withFile(flow: Flow, node: FlowNode, path: string): FlowNode {
  if (node.kind !== "source") return node;
  const { options, time } = node.settings;
  const stem = fileStem(path).replace(/[^\p{L}\d_]+/gu, "_");
  const name = hasInitialName(node) && stem && !isNameTaken(flow, stem) ? stem : node.name;
  return withSettings(
    { ...node, name },
    { options: { ...options, path }, time: options?.path === path ? time : undefined },
  );
}

export function SourceOrigin() {
  const { flow, change, recheck } = useWizard();
  const [{ options = {} }, update] = useSettings<SourceSettings>();

  function pick(path: string) {
    change((node) => withFile(flow, node, path));
    recheck();
  }

  return (
    <>
      <ConnectorFields
        label="Read from"
        connectors={sourceConnectors}
        nameField={<NameField hint="" />}
        options={options}
        onChange={(options) => update({ options })}
      >
        {connectorOf(options) === "file" && <FilePicker onPick={pick} />}
      </ConnectorFields>
      {sourceConnectors[connectorOf(options)]?.needsColumns && <SourceColumns />}
    </>
  );
}

export function SourceColumns() {
  const [{ columns = [] }, update] = useSettings<SourceSettings>();
  const found = useInput(0).stream?.properties ?? [];
  return (
    <>
      {columns.length === 0 && found.length > 0 && (
        <div className="row">
          <PropertyChips properties={found} />
          <Button icon="edit" onClick={() => update({ columns: found.map(({ name, type }) => ({ name, type })) })}>
            Declare these
          </Button>
        </div>
      )}
      <ListField
        noun="column"
        setting="columns"
        items={columns}
        blank={{ name: "", type: "STRING" }}
        onChange={(columns) => update({ columns })}
      >
        {({ name, type }, set) => (
          <>
            <TextField label="Name" value={name} onChange={(name) => set({ name })} />
            <TextField label="Type" list="common-types" value={type} onChange={(type) => set({ type })} />
          </>
        )}
      </ListField>
      <datalist id="common-types">
        {commonTypes.map((type) => (
          <option key={type} value={type} />
        ))}
      </datalist>
    </>
  );
}

export function SourceTime() {
  const [{ time, delay, idle_timeout }, update] = useSettings<SourceSettings>();
  const { stream } = useInput(0);
  const properties = stream?.properties ?? [];
  // Text and numbers can be read as times too, so they are offered after the timestamps.
  const times = ["time", "text", "number"].flatMap((wanted) => properties.filter(({ family }) => family === wanted));
  return (
    <>
      <div className="columns">
        <SelectField
          label="Event time"
          setting="time"
          none={onlyTimestamp(stream) ? undefined : "None"}
          options={times.map(({ name }) => [name, name])}
          value={time}
          onChange={(time) => update(time ? { time } : { time, delay: "", idle_timeout: "" })}
        />
        <DurationField
          label="Allowed delay"
          setting="delay"
          disabled={!time}
          hint="How far out of order an event may come before it is late. With none, a file may be in any order."
          value={delay}
          onChange={(delay) => update({ delay })}
        />
        <DurationField
          label="Idle after"
          setting="idle_timeout"
          disabled={!time}
          hint="A live input that is silent so long stops holding time back."
          value={idle_timeout}
          onChange={(idle_timeout) => update({ idle_timeout })}
        />
      </div>
      <PrimaryKeyField />
    </>
  );
}
