import { useState, type ComponentProps } from "react";
import type { Property } from "../api/answers";
import type { Aggregator, Duration, Path } from "../api/flow";
import { ExpressionEditor } from "../expression/ExpressionEditor";
import { splitDuration, units, type Unit } from "../model/duration";
import { samePath } from "../model/properties";
import { Choice } from "../ui/Choice";
import { Field, type FieldProps } from "./Field";

interface ValueProps<Value> extends FieldProps {
  value: Value | undefined;
  onChange: (value: Value) => void;
}

type InputProps = Omit<ComponentProps<"input">, "value" | "onChange">;

export function TextField({ label, setting, hint, value = "", onChange, ...input }: ValueProps<string> & InputProps) {
  return (
    <Field label={label} setting={setting} hint={hint}>
      <input
        aria-label={label}
        autoComplete="off"
        spellCheck={false}
        value={value}
        onChange={({ target }) => onChange(target.value)}
        {...input}
      />
    </Field>
  );
}

export function ExpressionField({ setting, hint, ...editor }: FieldProps & ComponentProps<typeof ExpressionEditor>) {
  return (
    <Field label={editor.label} setting={setting} hint={hint}>
      <ExpressionEditor {...editor} />
    </Field>
  );
}

interface SelectProps<Value> extends ValueProps<Value> {
  /** Each value, with its text. */
  options: [Value, string][];
  /** The text for the empty value, if that may be chosen. */
  none?: string;
  disabled?: boolean;
}

export function SelectField<Value extends string>({
  value,
  onChange,
  options,
  none,
  disabled,
  ...field
}: SelectProps<Value>) {
  const isOffered = !value || options.some(([option]) => option === value);
  return (
    <Field {...field}>
      <select
        aria-label={field.label}
        disabled={disabled}
        value={value ?? ""}
        onChange={({ target }) => onChange(target.value as Value)}
      >
        <option value="" hidden={!none}>
          {none ?? "Choose…"}
        </option>
        {!isOffered && <option>{value}</option>}
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function PropertyField({
  value,
  onChange,
  properties,
  ...field
}: ValueProps<Path> & { properties: Property[]; disabled?: boolean }) {
  return (
    <SelectField
      {...field}
      options={properties.map(({ sql, path }) => [sql, path.join(".")])}
      value={properties.find(({ path }) => samePath(path, value))?.sql ?? value?.join(".")}
      onChange={(chosen) => onChange(properties.find(({ sql }) => sql === chosen)?.path ?? [])}
    />
  );
}

export function DurationField({ value, onChange, disabled, ...field }: ValueProps<Duration> & { disabled?: boolean }) {
  // An empty duration has no unit, but the one that was chosen must stay in view.
  const [lastUnit, setLastUnit] = useState<Unit>("m");
  const { amount, unit } = splitDuration(value) ?? { amount: "", unit: lastUnit };

  function set(newAmount: string, newUnit: Unit) {
    setLastUnit(newUnit);
    onChange(newAmount === "" ? "" : newAmount + newUnit);
  }

  return (
    <Field {...field}>
      <div className="row duration">
        <input
          type="number"
          aria-label={field.label}
          disabled={disabled}
          value={amount}
          onChange={({ target }) => set(target.value, unit)}
        />
        <select
          aria-label={`${field.label}: unit`}
          disabled={disabled}
          value={unit}
          onChange={({ target }) => set(amount, target.value as Unit)}
        >
          {Object.entries(units).map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      </div>
    </Field>
  );
}

export function YesNoField({ value, onChange, ...field }: ValueProps<boolean>) {
  return (
    <Field {...field}>
      <Choice
        label={field.label}
        options={{ yes: "Yes", no: "No" }}
        value={value ? "yes" : "no"}
        onChange={(answer) => onChange(answer === "yes")}
      />
    </Field>
  );
}

/** Any number of the options, in the order in which they were ticked. */
export function TicksField({
  value = [],
  onChange,
  options,
  ...field
}: ValueProps<string[]> & { options: [string, string][] }) {
  const gone = value.filter((ticked) => !options.some(([option]) => option === ticked));
  return (
    <Field {...field}>
      <div className="ticks" role="group" aria-label={field.label}>
        {[...options, ...gone.map((option) => [option, option] as const)].map(([option, text]) => (
          <label key={option} className="check">
            <input
              type="checkbox"
              checked={value.includes(option)}
              onChange={({ target }) =>
                onChange(target.checked ? [...value, option] : value.filter((other) => other !== option))
              }
            />
            {text}
          </label>
        ))}
        {options.length === 0 && <span className="muted">Nothing to choose from yet.</span>}
      </div>
    </Field>
  );
}

const aggregators: Record<Aggregator, string> = {
  count: "Count",
  count_distinct: "Count of distinct values",
  sum: "Sum",
  avg: "Average",
  min: "Minimum",
  max: "Maximum",
  median: "Median",
  stddev: "Standard deviation",
  first: "First",
  last: "Last",
  list: "List",
  set: "Set",
};

export function AggregatorField(props: Omit<ValueProps<Aggregator>, "label">) {
  return <SelectField label="Aggregator" options={Object.entries(aggregators) as [Aggregator, string][]} {...props} />;
}
