import { useLayoutEffect, type ReactNode } from "react";
import { asSentence } from "../ui/format";
import { Notice } from "../ui/Notice";
import { useWizard } from "./context";

/** What the server says against that setting, or against a part of it that has no field of its own. */
export function Problems({ setting }: { setting: string }) {
  const { check, claim, at } = useWizard();
  useLayoutEffect(() => claim(setting), [claim, setting]);
  return (
    <>
      {at(setting, check?.problems).map(({ message }, index) => (
        <p key={index} className="problem" role="alert">
          {asSentence(message)}
        </p>
      ))}
      {at(setting, check?.warnings).map(({ message }, index) => (
        <Notice key={index} tone="warning" text={message} />
      ))}
    </>
  );
}

export interface FieldProps {
  label: string;
  setting?: string;
  hint?: string;
}

/** The control inside takes the label as its `aria-label`. */
export function Field({ label, setting, hint, children }: FieldProps & { children: ReactNode }) {
  return (
    <div className="field">
      <span className="label">{label}</span>
      {children}
      {setting && <Problems setting={setting} />}
      {hint && <p className="hint">{hint}</p>}
    </div>
  );
}
