import { useState } from "react";
import { api, hasStatus, upload } from "../../api/client";
import { useAction } from "../../api/useAction";
import { useAnswer } from "../../api/useAnswer";
import { FileButton } from "../../ui/Button";
import { formatBytes } from "../../ui/format";
import { Notice } from "../../ui/Notice";
import { Question } from "../../ui/Question";
import { SelectField } from "../fields";

const examplePath = (file: string) => (file.includes("/") ? file : `examples/${file}`);
const uploadPath = (file: File) => `uploads/${file.name}`;

export function FilePicker({ onPick }: { onPick: (path: string) => void }) {
  const [picks, setPicks] = useState(0);
  const [progress, setProgress] = useState<number>();
  const [clashing, setClashing] = useState<File>();
  const files = useAnswer(`files ${picks}`, api.files).value;
  const examples = useAnswer("examples", api.examples).value;
  const action = useAction();

  function pick(path: string) {
    setPicks((count) => count + 1);
    onPick(path);
  }

  async function pickExample(path: string) {
    await api.installExamples();
    pick(path);
  }

  async function send(file: File, replace: boolean) {
    setClashing(undefined);
    setProgress(0);
    try {
      await upload(file, uploadPath(file), replace, setProgress);
      pick(uploadPath(file));
    } catch (error) {
      if (replace || !hasStatus(error, 409)) throw error;
      setClashing(file);
    } finally {
      setProgress(undefined);
    }
  }

  return (
    <>
      <div className="columns assistant">
        <div className="field">
          <span className="label">From this computer</span>
          {progress === undefined ? (
            <FileButton onFile={(file) => action.perform(() => send(file, false))}>Upload a file</FileButton>
          ) : (
            <progress aria-label="Upload" value={progress} />
          )}
        </div>
        <SelectField
          label="From the workspace"
          value=""
          onChange={pick}
          hint={files?.is_cut ? "Not all are listed: type the path below." : undefined}
          options={files?.files.map(({ path, bytes }) => [path, `${path} (${formatBytes(bytes)})`]) ?? []}
        />
        <SelectField
          label="From the examples"
          value=""
          onChange={(path) => action.perform(() => pickExample(path))}
          options={examples?.files.map((file) => [examplePath(file), file.replace(/^.*\//, "")]) ?? []}
        />
      </div>
      <Notice tone="error" text={action.error} />
      {clashing && (
        <Question
          title="Replace the file?"
          confirm="Replace"
          isDangerous
          onCancel={() => setClashing(undefined)}
          onConfirm={() => action.perform(() => send(clashing, true))}
        >
          <p>
            The workspace already has <b>{uploadPath(clashing)}</b>. Every flow that reads it will get the new rows.
          </p>
        </Question>
      )}
    </>
  );
}
