import type {
  Examples,
  Failure,
  FileList,
  FlowCheck,
  FlowList,
  RunStatus,
  StoredFlow,
  Table,
  Timeline,
  UnmatchedRows,
  Why,
} from "./answers";
import type { Flow } from "./flow";

const token = new URLSearchParams(location.search).get("token") ?? "";
const uploadPieceBytes = 4 * 1024 * 1024;

export class ApiError extends Error {
  /** The status is 0 if no answer came. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function request<Answer>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Answer> {
  const isBytes = body instanceof Blob;
  const response = await fetch(`/api/${path}`, {
    method,
    signal,
    headers: {
      Authorization: `Bearer ${token}`,
      "Content-Type": isBytes ? "application/octet-stream" : "application/json",
    },
    body: isBytes ? body : JSON.stringify(body),
  }).catch(() => {
    throw new ApiError(0, "The server does not answer. Is tenon serve still running?");
  });
  if (response.ok) return JSON.parse((await response.text()) || "null") as Answer;
  const failure = (await response.json().catch(() => null)) as Failure | null;
  throw new ApiError(response.status, failure?.error ?? `The server answered with status ${response.status}.`);
}

function query(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    .join("&");
}

function flowPath(name: string): string {
  return `flows/${encodeURIComponent(name)}`;
}

export interface RunRequest {
  name: string;
  flow: Flow;
  skip_bad_rows?: boolean;
  save?: { node: string; path: string };
}

export const api = {
  flows: () => request<FlowList>("GET", "flows"),
  load: (name: string) => request<StoredFlow>("GET", flowPath(name)),
  save: (name: string, flow: Flow, revision: string | null) =>
    request<{ revision: string }>("PUT", flowPath(name), { flow, revision }),
  remove: (name: string, revision: string) => request<unknown>("DELETE", flowPath(name), { revision }),
  rename: (name: string, newName: string, revision: string) =>
    request<unknown>("POST", `${flowPath(name)}/rename`, { name: newName, revision }),
  files: () => request<FileList>("GET", "files"),
  examples: () => request<Examples>("GET", "examples"),
  installExamples: () => request<unknown>("POST", "examples", {}),
  check: (flow: Flow, node?: string, signal?: AbortSignal) =>
    request<FlowCheck>("POST", "check", { flow, node }, signal),
  sample: (flow: Flow, node: string, signal: AbortSignal) => request<Table>("POST", "sample", { flow, node }, signal),
  timeline: (flow: Flow, node: string, signal: AbortSignal) =>
    request<Timeline>("POST", "timeline", { flow, node }, signal),
  flinkSql: (flow: Flow, signal: AbortSignal) => request<{ sql: string }>("POST", "flink", { flow }, signal),
  startRun: (run: RunRequest) => request<{ id: string }>("POST", "runs", run),
  runStatus: (run: string) => request<RunStatus>("GET", `runs/${run}`),
  stopRun: (run: string) => request<unknown>("POST", `runs/${run}/stop`, {}),
  rows: (run: string, node: string) => request<Table>("GET", `runs/${run}/rows?${query({ node })}`),
  unmatched: (run: string, node: string) => request<UnmatchedRows>("GET", `runs/${run}/unmatched?${query({ node })}`),
  why: (run: string, row: number, signal: AbortSignal) => request<Why>("POST", `runs/${run}/why`, { row }, signal),
};

export function downloadAddress(path: string): string {
  return `/api/download?${query({ path, token })}`;
}

export async function upload(file: File, path: string, replace: boolean, onProgress: (share: number) => void) {
  let offset = 0;
  do {
    const end = Math.min(offset + uploadPieceBytes, file.size);
    const flags = { ...(end === file.size && { last: 1 }), ...(replace && { replace: 1 }) };
    await request("PUT", `files?${query({ path, offset, ...flags })}`, file.slice(offset, end));
    offset = end;
    onProgress(end / Math.max(file.size, 1));
  } while (offset < file.size);
}

/** Stores a new flow under that name, or with a number after it if it is taken, and gives the name used. */
export async function saveUnderFreeName(wanted: string, flow: Flow): Promise<string> {
  const taken = new Set((await api.flows()).flows.map(({ name }) => name.toLowerCase()));
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${wanted} ${number}`;
  await api.save(name, flow, null);
  return name;
}
