import { useEffect, useState } from "react";
import type { StoredFlow } from "../api/answers";
import { api, hasStatus, messageOf } from "../api/client";
import type { Flow } from "../api/flow";

const pauseMs = 300;
const retryMs = 2000;

export interface Saving {
  state: "saved" | "saving" | "failed" | "conflict";
  error?: string;
}

/** Stores each change, one request at a time, and stops for good once the file has changed elsewhere. */
export function useAutosave(name: string, stored: StoredFlow, flow: Flow): Saving {
  const [saved, setSaved] = useState({ flow: stored.flow, revision: stored.revision });
  const [isSending, setSending] = useState(false);
  const [failure, setFailure] = useState<Saving>();
  const isDirty = flow !== saved.flow || isSending || failure !== undefined;

  useEffect(() => {
    if (!isDirty || isSending || failure?.state === "conflict") return;
    async function send() {
      setSending(true);
      try {
        setSaved({ flow, revision: (await api.save(name, flow, saved.revision)).revision });
        setFailure(undefined);
      } catch (error) {
        setFailure({ state: hasStatus(error, 409) ? "conflict" : "failed", error: messageOf(error) });
      }
      setSending(false);
    }
    const timer = setTimeout(() => void send(), failure ? retryMs : pauseMs);
    return () => clearTimeout(timer);
  }, [name, flow, saved, isDirty, isSending, failure]);

  useEffect(() => {
    if (!isDirty) return;
    const askFirst = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", askFirst);
    return () => removeEventListener("beforeunload", askFirst);
  }, [isDirty]);

  return failure ?? { state: isDirty ? "saving" : "saved" };
}
