import type { ReactNode } from "react";
import { asSentence } from "./format";
import { Icon } from "./Icon";

interface NoticeProps {
  tone: "error" | "warning" | "note";
  /** With none, nothing is shown. */
  text: string | null | undefined;
  children?: ReactNode;
}

export function Notice({ tone, text, children }: NoticeProps) {
  if (!text) return null;
  return (
    <div className={`notice ${tone}`} role={tone === "error" ? "alert" : "note"}>
      {tone !== "note" && <Icon name="warning" />}
      <span className="grow">{asSentence(text)}</span>
      {children}
    </div>
  );
}
