import { useState } from "react";
import { Question } from "../ui/Question";

interface NameQuestionProps {
  title: string;
  confirm: string;
  initial: string;
  onName: (name: string) => Promise<void>;
  onCancel: () => void;
}

export function NameQuestion({ initial, onName, ...question }: NameQuestionProps) {
  const [name, setName] = useState(initial);
  return (
    <Question {...question} onConfirm={() => onName(name.trim())}>
      <label className="field">
        <span className="label">Flow name</span>
        <input data-autofocus required pattern=".*\S.*" value={name} onChange={({ target }) => setName(target.value)} />
      </label>
    </Question>
  );
}
