import { useInput, useSettings } from "../context";
import { TicksField } from "../fields";

export function PrimaryKeyField() {
  const [{ primary_key }, update] = useSettings<{ primary_key: string[] }>();
  const properties = useInput(0).stream?.properties ?? [];
  return (
    <TicksField
      label="Primary key"
      setting="primary_key"
      hint="Optional. With one, each row replaces the earlier row of its key."
      options={properties.map(({ name }) => [name, name])}
      value={primary_key}
      onChange={(primary_key) => update({ primary_key })}
    />
  );
}
