import type { ReactNode } from "react";
import { Button, IconButton } from "../ui/Button";
import { Problems } from "./Field";

interface ListFieldProps<Item> {
  /** What one item is called: "column". */
  noun: string;
  setting?: string;
  items: Item[] | undefined;
  blank: Item;
  onChange: (items: Item[]) => void;
  children: (item: Item, update: (patch: Partial<Item>) => void, setting: string) => ReactNode;
}

export function ListField<Item>({ noun, setting, items = [], blank, onChange, children }: ListFieldProps<Item>) {
  return (
    <div className="list-field">
      {items.map((item, index) => (
        <div key={index} role="group" aria-label={`${noun} ${index + 1}`}>
          <div className="columns">
            {children(item, (patch) => onChange(items.with(index, { ...item, ...patch })), `${setting ?? ""}.${index}`)}
            <IconButton icon="trash" label={`Remove ${noun}`} onClick={() => onChange(items.toSpliced(index, 1))} />
          </div>
          {setting && <Problems setting={`${setting}.${index}`} />}
        </div>
      ))}
      {setting && <Problems setting={setting} />}
      <Button icon="add" onClick={() => onChange([...items, blank])}>
        Add {noun}
      </Button>
    </div>
  );
}
