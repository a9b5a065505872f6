import type { SettingsByKind } from "../../api/flow";
import { ConnectorFields } from "../connectors/ConnectorFields";
import { connectorOf, destinationConnectors } from "../connectors/connectors";
import { useInput, useSettings } from "../context";
import { TicksField } from "../fields";
import { InputFields, NameField } from "./Details";

export function Destination() {
  const [{ options = {}, primary_key }, update] = useSettings<SettingsByKind["destination"]>();
  const properties = useInput(0).stream?.properties ?? [];
  const isFile = connectorOf(options) === "file";
  return (
    <>
      <ConnectorFields
        label="Write to"
        connectors={destinationConnectors}
        nameField={<NameField hint="" />}
        options={options}
        onChange={(options) =>
          update({ options, primary_key: connectorOf(options) === "file" ? undefined : primary_key })
        }
      >
        <InputFields />
      </ConnectorFields>
      {!isFile && (
        <TicksField
          label="Primary key"
          setting="primary_key"
          hint="Optional. With one, each row replaces the stored row of its key."
          options={properties.map(({ name }) => [name, name])}
          value={primary_key}
          onChange={(primary_key) => update({ primary_key })}
        />
      )}
    </>
  );
}
