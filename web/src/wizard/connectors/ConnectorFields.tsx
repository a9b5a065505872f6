import { useState, type ComponentProps, type ReactNode } from "react";
import type { Options } from "../../api/flow";
import { Choice } from "../../ui/Choice";
import { Field, Problems } from "../Field";
import { SelectField, TextField } from "../fields";
import { ListField } from "../ListField";
import { connectorOf, type Connector, type OptionInfo } from "./connectors";

interface OptionsProps {
  options: Options;
  onChange: (options: Options) => void;
}

function textOf(value: Options[string] | undefined = ""): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function valueOf(text: string): Options[string] {
  try {
    const list: unknown = JSON.parse(text);
    return Array.isArray(list) ? list.map(String) : text;
  } catch {
    return text;
  }
}

/** A check connects, so a half-typed address would take its password to some other host. */
function AddressField({ value, onChange, ...field }: ComponentProps<typeof TextField>) {
  const [typed, setTyped] = useState<string>();

  function finish() {
    if (typed !== undefined) onChange(typed.trim());
    setTyped(undefined);
  }

  return (
    <TextField
      {...field}
      value={typed ?? value}
      onChange={setTyped}
      onBlur={finish}
      onKeyDown={({ key }) => {
        if (key === "Enter") finish();
      }}
    />
  );
}

function OptionField({
  info: { name, label, placeholder, choices, isAddress },
  options,
  onChange,
}: OptionsProps & { info: OptionInfo }) {
  const field = {
    label,
    setting: `options.${name}`,
    value: textOf(options[name]),
    onChange: (text: string) =>
      onChange(
        text
          ? { ...options, [name]: valueOf(text) }
          : Object.fromEntries(Object.entries(options).filter(([other]) => other !== name)),
      ),
  };
  if (choices) return <SelectField {...field} none={choices[0]?.[1]} options={choices.slice(1)} />;
  const Input = isAddress ? AddressField : TextField;
  return <Input {...field} placeholder={placeholder} />;
}

function FurtherOptions({ known, options, onChange }: OptionsProps & { known: string[] }) {
  const entries = Object.entries(options);
  // Kept here, since a row whose name is half typed may be empty or equal to another.
  const [rows, setRows] = useState(() =>
    entries.filter(([name]) => !known.includes(name)).map(([name, value]) => ({ name, value: textOf(value) })),
  );
  const [startsOpen] = useState(rows.length > 0);

  function change(changed: typeof rows) {
    setRows(changed);
    const further = changed
      .filter(({ name, value }) => name && value)
      .map(({ name, value }) => [name.trim(), valueOf(value)] as const);
    onChange(Object.fromEntries([...entries.filter(([name]) => known.includes(name)), ...further]));
  }

  return (
    <details className="further" open={startsOpen}>
      <summary>Further options</summary>
      <p className="hint">
        {"Options are stored in the flow. Write a secret as ${NAME}, and start the server with --set NAME=VALUE."}
      </p>
      <ListField noun="option" items={rows} blank={{ name: "", value: "" }} onChange={change}>
        {({ name, value }, set) => (
          <>
            <TextField label="Option" placeholder="time_zone" value={name} onChange={(name) => set({ name })} />
            <TextField
              label="Value"
              placeholder={'Europe/Berlin, or a list: ["NA", "-"]'}
              value={value}
              onChange={(value) => set({ value })}
            />
          </>
        )}
      </ListField>
    </details>
  );
}

interface ConnectorFieldsProps extends OptionsProps {
  label: string;
  connectors: Record<string, Connector>;
  /** Stands beside the choice of connector. */
  nameField: ReactNode;
  /** Stands above the connector's fields. */
  children?: ReactNode;
}

export function ConnectorFields({ label, connectors, nameField, options, onChange, children }: ConnectorFieldsProps) {
  const connector = connectorOf(options);
  const infos = connectors[connector]?.options ?? [];
  const titles = Object.fromEntries(Object.entries(connectors).map(([name, { title }]) => [name, title]));
  // So that a look at another connector loses nothing.
  const [setAside, setSetAside] = useState<Record<string, Options>>({});

  function choose(chosen: string) {
    setSetAside({ ...setAside, [connector]: options });
    onChange(setAside[chosen] ?? (chosen === "file" ? {} : { connector: chosen }));
  }

  return (
    <>
      <div className="columns">
        {nameField}
        <Field label={label}>
          <Choice label={label} options={titles} value={connector} onChange={choose} />
        </Field>
      </div>
      {children}
      <div>
        <div key={connector} className="option-grid">
          {infos.map((info) => (
            <OptionField key={info.name} info={info} options={options} onChange={onChange} />
          ))}
        </div>
        <Problems setting="options" />
      </div>
      <FurtherOptions
        key={connector}
        known={["connector", ...infos.map(({ name }) => name)]}
        options={options}
        onChange={onChange}
      />
    </>
  );
}
