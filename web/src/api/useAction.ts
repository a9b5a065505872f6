import { useState } from "react";
import { messageOf } from "./client";

/** For work that a click starts: whether it is under way, and why it failed. */
export function useAction() {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();

  function perform(work: () => Promise<unknown>) {
    setBusy(true);
    setError(undefined);
    work()
      .catch((failure: unknown) => setError(messageOf(failure)))
      .finally(() => setBusy(false));
  }

  return { perform, isBusy, error, dismiss: () => setError(undefined) };
}
