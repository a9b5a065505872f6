import type { SettingsByKind } from "../../api/flow";
import { ConnectorFields } from "../connectors/ConnectorFields";
import { connectorOf, destinationConnectors } from "../connectors/connectors";
import { PrimaryKeyField } from "../connectors/PrimaryKeyField";
import { useSettings } from "../context";
import { InputFields, NameField } from "./Details";

export function Destination() {
  const [{ options = {}, primary_key }, update] = useSettings<SettingsByKind["destination"]>();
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
      {!isFile && <PrimaryKeyField />}
    </>
  );
}
