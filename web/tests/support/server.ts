import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Flow } from "../../src/api/flow";

export function program(): string {
  if (!process.env.TENON) throw new Error("Set TENON to the path of the program.");
  return process.env.TENON;
}

export type Server = Awaited<ReturnType<typeof startServer>>;

/** `tenon serve` on a free port, with a workspace of its own. */
export async function startServer() {
  const workspace = mkdtempSync(join(tmpdir(), "tenon-canvas-test-"));
  const child = spawn(program(), ["serve", "--port", "0", "--workspace", workspace], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  let log = "";
  child.stderr.on("data", (bytes: Buffer) => (log += bytes.toString()));
  const closed = once(child, "close");
  const address = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).once("line", resolve);
    closed.then(() => reject(new Error(`The server ended: ${log}`)), reject);
  });
  const path = (file: string) => join(workspace, file);
  const read = (file: string) => readFileSync(path(file), "utf8");

  return {
    address,
    path,
    read,
    readFlow: (name: string) => JSON.parse(read(`${name}.flow.json`)) as Flow,
    write(files: Record<string, string>) {
      for (const [file, text] of Object.entries(files)) writeFileSync(path(file), text);
    },
    async stop() {
      const hadEnded = child.exitCode !== null || child.signalCode !== null;
      child.kill("SIGKILL");
      await closed;
      rmSync(workspace, { recursive: true });
      if (hadEnded) throw new Error(`The server ended during the test: ${log}`);
    },
  };
}
