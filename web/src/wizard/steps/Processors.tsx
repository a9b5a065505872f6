import type { SettingsByKind } from "../../api/flow";
import { quoteName } from "../../expression/tokens";
import { namedProperties } from "../../model/properties";
import { useInput, useSettings, useWizard } from "../context";
import { ExpressionField, PropertyField, TextField, YesNoField } from "../fields";
import { ListField } from "../ListField";

export function AddedProperties() {
  const [{ added }, update] = useSettings<SettingsByKind["transform"]>();
  const { stream } = useInput(0);
  return (
    <ListField
      noun="property"
      setting="added"
      items={added}
      blank={{ name: "", expression: "" }}
      onChange={(added) => update({ added })}
    >
      {({ name, expression }, set, setting) => (
        <>
          <TextField label="Name" setting={`${setting}.name`} value={name} onChange={(name) => set({ name })} />
          <ExpressionField
            label="Expression"
            setting={`${setting}.expression`}
            placeholder="Ctrl+Space for properties and functions"
            streams={[stream]}
            value={expression}
            onChange={(expression) => set({ expression })}
          />
        </>
      )}
    </ListField>
  );
}

export function Unpack() {
  const [{ array, element, keep_empty }, update] = useSettings<SettingsByKind["unpack"]>();
  const arrays = namedProperties(useInput(0).stream).filter(({ family }) => family === "array");
  return (
    <>
      <div className="columns">
        <PropertyField
          label="Array to unpack"
          setting="array"
          properties={arrays}
          value={array}
          onChange={(array) => update({ array })}
        />
        <TextField
          label="Name of each element"
          setting="element"
          value={element}
          onChange={(element) => update({ element })}
        />
      </div>
      <YesNoField
        label="Keep events whose array is empty"
        setting="keep_empty"
        hint="Their element is NULL."
        value={keep_empty}
        onChange={(keep_empty) => update({ keep_empty })}
      />
    </>
  );
}

export function Query() {
  const [{ query }, update] = useSettings<SettingsByKind["sql"]>();
  const { check } = useWizard();
  const example = `SELECT * FROM ${quoteName(useInput(0).name)}`;
  return (
    <ExpressionField
      label="Query"
      setting="query"
      size="page"
      placeholder={example}
      streams={check?.inputs ?? []}
      value={query}
      onChange={(query) => update({ query })}
    />
  );
}
