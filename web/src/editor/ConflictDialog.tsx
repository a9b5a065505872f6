import { useAction } from "../api/useAction";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Notice";

export function ConflictDialog({
  onLoadTheirs,
  onKeepCopy,
}: {
  onLoadTheirs: () => void;
  onKeepCopy: () => Promise<void>;
}) {
  const action = useAction();
  return (
    <Dialog label="This flow was changed elsewhere">
      <div className="stack">
        <h2>This flow was changed elsewhere</h2>
        <p>
          Another tab or program has changed its file since you opened it, so your latest changes are not saved. Keep
          your version under a new name, or drop those changes and load the other one.
        </p>
        <Notice tone="error" text={action.error} />
        <div className="row">
          <Button look="primary" disabled={action.isBusy} onClick={() => action.perform(onKeepCopy)}>
            Keep mine as a copy
          </Button>
          <Button disabled={action.isBusy} onClick={onLoadTheirs}>
            Load theirs
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
