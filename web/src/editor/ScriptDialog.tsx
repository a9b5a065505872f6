import { type ReactNode, useState } from "react";
import { useAction } from "../api/useAction";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { downloadText } from "../ui/download";
import { Notice } from "../ui/Notice";

interface ScriptDialogProps {
  /** Such as "SQL". */
  language: string;
  fileName: string;
  /** With none, there is nothing to copy or to save. */
  script: string | null | undefined;
  hint: ReactNode;
  children: ReactNode;
  onClose: () => void;
}

export function ScriptDialog({ language, fileName, script, hint, children, onClose }: ScriptDialogProps) {
  const [isCopied, setCopied] = useState(false);
  const action = useAction();

  async function copy() {
    await navigator.clipboard.writeText(script ?? "");
    setCopied(true);
  }

  return (
    <Dialog label={language} className="wide" onEscape={onClose}>
      <div className="row">
        <h2 className="grow">This flow as {language}</h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </div>
      <Notice tone="error" text={action.error} />
      {children}
      <div className="row">
        <span className="grow muted">{hint}</span>
        <Button icon={isCopied ? "check" : "copy"} disabled={!script} onClick={() => action.perform(copy)}>
          {isCopied ? "Copied" : "Copy"}
        </Button>
        <Button look="primary" icon="download" disabled={!script} onClick={() => downloadText(fileName, script ?? "")}>
          Export {language}
        </Button>
      </div>
    </Dialog>
  );
}
