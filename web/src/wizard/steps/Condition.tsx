import { useState, type ReactNode } from "react";
import type { Property } from "../../api/answers";
import type { Path } from "../../api/flow";
import { conjoin, quoteText } from "../../expression/tokens";
import { plainProperties, samePath } from "../../model/properties";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/Notice";
import { useInput, useSettings, useWizard } from "../context";
import { ExpressionField, PropertyField, SelectField, TextField } from "../fields";

interface ConditionProps {
  label: string;
  /** What the assistant's fields spell, once they are filled in. */
  addition: string | undefined;
  onAdded: () => void;
  children: ReactNode;
}

function AssistedCondition({ label, addition, onAdded, children }: ConditionProps) {
  const { check } = useWizard();
  const [{ condition }, update] = useSettings<{ condition: string }>();

  function add() {
    update({ condition: conjoin(condition ?? "", addition ?? "") });
    onAdded();
  }

  return (
    <>
      <details className="assistant" open>
        <summary>Assistant</summary>
        <div className="columns">
          {children}
          <Button icon="add" disabled={!addition} onClick={add}>
            Add to expression
          </Button>
        </div>
      </details>
      <ExpressionField
        label={label}
        setting="condition"
        size="box"
        placeholder="Use the assistant, or press Ctrl+Space for properties, arrays and functions"
        streams={check?.inputs ?? []}
        value={condition}
        onChange={(condition) => update({ condition })}
      />
    </>
  );
}

function usePick(properties: Property[]) {
  const [value, onChange] = useState<Path>();
  return {
    picked: properties.find(({ path }) => samePath(path, value)),
    field: { properties, value, onChange },
    clear: () => onChange(undefined),
  };
}

export function JoinCondition() {
  const { draft } = useWizard();
  const left = useInput(0);
  const right = useInput(1);
  const first = usePick(plainProperties(left.stream));
  const second = usePick(plainProperties(right.stream).filter(({ family }) => family === first.picked?.family));
  const lacksPartner = first.picked && second.field.properties.length === 0;

  return (
    <>
      <AssistedCondition
        label="Join condition"
        addition={first.picked && second.picked && `${first.picked.sql} = ${second.picked.sql}`}
        onAdded={() => {
          first.clear();
          second.clear();
        }}
      >
        <PropertyField
          label={`Property from ${left.name}`}
          {...first.field}
          onChange={(path) => {
            first.field.onChange(path);
            second.clear();
          }}
        />
        <PropertyField
          label={`Property from ${right.name}`}
          disabled={!first.picked}
          hint={lacksPartner ? "None has a matching type." : undefined}
          {...second.field}
        />
      </AssistedCondition>
      {draft.kind === "temporal_join" && (
        <Notice
          tone="note"
          text={`What you match in ${right.name} serves as its primary key, so it should never be NULL: such an event matches nothing.`}
        />
      )}
    </>
  );
}

const comparisons: [string, string][] = [
  ["=", "is"],
  ["<>", "is not"],
  [">", "is more than"],
  [">=", "is at least"],
  ["<", "is less than"],
  ["<=", "is at most"],
  ["IS NULL", "is missing"],
  ["IS NOT NULL", "is present"],
];

export function FilterCondition() {
  const { picked, field, clear } = usePick(plainProperties(useInput(0).stream));
  const [comparison, setComparison] = useState("=");
  const [value, setValue] = useState("");
  const takesValue = !comparison.startsWith("IS");
  const literal = picked?.family === "number" || picked?.family === "boolean" ? value : quoteText(value);
  const test = takesValue ? literal && `${comparison} ${literal}` : comparison;

  return (
    <AssistedCondition
      label="Filter condition"
      addition={picked && test && `${picked.sql} ${test}`}
      onAdded={() => {
        clear();
        setValue("");
      }}
    >
      <PropertyField label="Property" {...field} />
      <SelectField label="Comparison" options={comparisons} value={comparison} onChange={setComparison} />
      <TextField label="Value" disabled={!takesValue} value={value} onChange={setValue} />
    </AssistedCondition>
  );
}
