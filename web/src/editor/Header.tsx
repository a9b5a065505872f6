import type { Runner } from "../run/useRun";
import { Brand } from "../ui/Brand";
import { Button, IconButton } from "../ui/Button";
import { exportFlow } from "../ui/download";
import { Icon } from "../ui/Icon";
import type { Saving } from "./useAutosave";
import type { History } from "./useHistory";

const savingTexts = { saved: "Saved", saving: "Saving…", failed: "Not saved", conflict: "Not saved" };

interface HeaderProps {
  name: string;
  history: History;
  saving: Saving;
  runner: Runner;
  onShowSql: () => void;
  onExportToFlink: () => void;
}

export function Header({ name, history, saving, runner, onShowSql, onExportToFlink }: HeaderProps) {
  const isEmpty = history.flow.nodes.length === 0;
  return (
    <header className="top-bar">
      <Brand />
      <span className="muted">/</span>
      <h1 className="clip">{name}</h1>
      <span className={`saving ${saving.state}`} role="status" aria-label="Save status">
        {saving.state === "saved" && <Icon name="check" />}
        {savingTexts[saving.state]}
      </span>
      <span className="grow" />
      <IconButton icon="undo" label="Undo" disabled={!history.undo} onClick={history.undo} />
      <IconButton icon="redo" label="Redo" disabled={!history.redo} onClick={history.redo} />
      <span className="divider" />
      <Button look="quiet" icon="sql" disabled={isEmpty} onClick={onShowSql}>
        Show SQL
      </Button>
      <Button look="quiet" icon="sql" disabled={isEmpty} onClick={onExportToFlink}>
        Flink SQL
      </Button>
      <Button look="quiet" icon="download" onClick={() => exportFlow(name, history.flow)}>
        Export flow
      </Button>
      <span className="divider" />
      <label className="check" title="Count the rows that can’t be read and go on, instead of failing at the first">
        <input
          type="checkbox"
          checked={runner.skipsBadRows}
          onChange={({ target }) => runner.setSkipsBadRows(target.checked)}
        />
        Skip bad rows
      </label>
      {runner.status?.state === "running" ? (
        <Button look="danger" icon="stop" onClick={runner.stop}>
          Stop
        </Button>
      ) : (
        <Button look="primary" icon="play" disabled={isEmpty || runner.isStarting} onClick={runner.start}>
          Run
        </Button>
      )}
    </header>
  );
}
