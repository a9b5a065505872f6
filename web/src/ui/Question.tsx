import type { ReactNode } from "react";
import { useAction } from "../api/useAction";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Notice } from "./Notice";

interface QuestionProps {
  title: string;
  confirm: string;
  isDangerous?: boolean;
  /** If it fails, the dialog shows why. */
  onConfirm: () => Promise<void> | void;
  onCancel: () => void;
  children: ReactNode;
}

export function Question({ title, confirm, isDangerous, onConfirm, onCancel, children }: QuestionProps) {
  const action = useAction();
  return (
    <Dialog label={title} onEscape={onCancel}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          action.perform(async () => onConfirm());
        }}
      >
        <h2>{title}</h2>
        {children}
        <Notice tone="error" text={action.error} />
        <div className="row end">
          <Button onClick={onCancel}>Cancel</Button>
          <Button type="submit" look={isDangerous ? "danger" : "primary"} disabled={action.isBusy}>
            {confirm}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
