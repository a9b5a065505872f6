import { useId } from "react";

interface ChoiceProps<Value extends string> {
  label: string;
  options: Partial<Record<Value, string>>;
  value: Value;
  onChange: (value: Value) => void;
  look?: "segments" | "tabs";
}

/** One of a few values, all in view. They are radio buttons, so the arrow keys work. */
export function Choice<Value extends string>({
  label,
  options,
  value,
  onChange,
  look = "segments",
}: ChoiceProps<Value>) {
  const name = useId();
  return (
    <div className={`choice ${look}`} role="radiogroup" aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {options[option]}
        </label>
      ))}
    </div>
  );
}
