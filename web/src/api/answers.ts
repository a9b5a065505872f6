// What the server answers. A failed request has a status of 400 or more, and a `Failure`.

import type { Flow, PropertySource, Path } from "./flow";

export interface Failure {
  error: string;
}

/** GET /api/flows */
export interface FlowList {
  workspace: string;
  flows: { name: string; modified_ms: number }[];
}

/**
 * GET /api/flows/NAME. To save, PUT `{flow, revision}` there, with a null revision for a new flow; the answer
 * is `{revision}`, or 409 if the file is no longer at that revision. DELETE takes `{revision}`, and POST to
 * /api/flows/NAME/rename takes `{name, revision}`.
 */
export interface StoredFlow {
  flow: Flow;
  revision: string;
  /** Its latest run, if the server still has one. */
  run: string | null;
}

/**
 * GET /api/files. To upload, PUT pieces of at most 4 MiB in turn to /api/files?path=P&offset=N, the last with
 * `&last=1`; 409 if P is there, unless `&replace=1`. GET /api/download?path=P&token=T gives a file.
 */
export interface FileList {
  files: { path: string; bytes: number }[];
  is_cut: boolean;
}

/** GET /api/examples. POST there puts the files into the workspace, and leaves those that are there. */
export interface Examples {
  files: string[];
  flows: { name: string; about: string; flow: Flow }[];
}

export type TypeFamily = "boolean" | "number" | "text" | "time" | "row" | "array" | "other";

export interface Property {
  name: string;
  path: Path;
  /** How an expression names it, with its input's name in front. */
  sql: string;
  type: string;
  /** Two properties can be compared if they have the same family. */
  family: TypeFamily;
  is_event_time: boolean;
  /** The fields of a row. For an array of rows, those of its first element, with an empty `path`. */
  children: Property[];
}

/** The rows that a node gives or gets. */
export interface Stream {
  /** As expressions call it. The right side of a self-join has a name of its own. */
  name: string;
  properties: Property[];
  primary_key: string[];
  /** The windows that its rows belong to. The slide equals the duration unless they are rolling. */
  window: { duration: string; slide: string } | null;
  is_endless: boolean;
}

export interface OutputProperty {
  name: string;
  type: string;
  /** Two for a row that both inputs have, which is merged. An edit of it is an edit of each. */
  sources: PropertySource[];
  /** Another property beside it has its name. */
  conflicts: boolean;
  is_always_null: boolean;
  is_event_time: boolean;
  children: OutputProperty[];
}

export interface Problem {
  /** `name`, `inputs`, a setting such as `condition` or `branches.1.key`, or empty for the node as a whole. */
  setting: string;
  message: string;
}

export interface NodeCheck {
  /** `waiting`: a node that feeds it has a problem. */
  status: "ok" | "error" | "waiting";
  problems: Problem[];
  warnings: Problem[];
  /** By port; null if that is open or waiting. A source has its rows as they are read. */
  inputs: (Stream | null)[];
  output: Stream | null;
  /** For the kinds that have the setting `output`, once their inputs are known. */
  merged: { kept: OutputProperty[]; removed: OutputProperty[] } | null;
  /** The node's own statements. */
  sql: string;
}

/** POST /api/check with `{flow, node?}`: all nodes, or one and those that feed it. 400 if it is no flow. */
export interface FlowCheck {
  nodes: Record<string, NodeCheck>;
  /** The whole script, if no node has a problem. */
  sql: string | null;
}

/** POST /api/sample with `{flow, node}`, and GET /api/runs/ID/rows?node=N. At most 1,000 rows. */
export interface Table {
  columns: { name: string; type: string; family: TypeFamily }[];
  rows: (string | null)[][];
  /** Whether they are the latest rows of an endless stream, and not the first. */
  are_latest: boolean;
}

export interface TimelineRow {
  /** Null if the row has none, or the join goes by no time. */
  time_ms: number | null;
  /** The values of its key, or of its first property. */
  label: string;
  /** One for each of its lane's columns. */
  cells: (string | null)[];
  /** Among all that were sampled, shown or not. */
  partners: number;
}

/** POST /api/timeline with `{flow, node}`: the engine's join of the first rows of a join's inputs. 422 if none can be made. */
export interface Timeline {
  /** Left and right, or the branches. Only a few dozen `rows` are given, in the order of their times. */
  lanes: { name: string; columns: string[]; rows: TimelineRow[]; sampled: number; paired: number }[];
  /** A row of the first lane, and one of a later lane. */
  pairs: { row: number; lane: number; partner: number }[];
  /** Where a row of that lane looks for partners, from its own time. A null start has no bound. */
  reach: { lane: number; start_ms: number | null; end_ms: number } | null;
  /** Windows start at the multiples of the slide. */
  windows: { duration_ms: number; slide_ms: number } | null;
}

export interface SideLedger {
  name: string;
  rows: number;
  matched: number;
  unmatched: number;
  late: number;
  duplicate: number;
  held: number;
}

export interface NodeStatus {
  /** How many it has given: the count on each edge that leaves it. */
  rows: number;
  /** Of its event time; `end` once it has ended. */
  watermark: string | null;
  /** For a source: its bad rows, and which of its partitions a join is waiting for. */
  rejected: number;
  holds_time_back: string[];
  joins: { kind: string; emitted: number; sides: SideLedger[] }[];
  /** For a destination that is a file: its path, once it can be downloaded. */
  file: string | null;
}

/**
 * POST /api/runs with `{name, flow, skip_bad_rows?}` gives `{id}`, or 422 if a node has a problem. With
 * `save: {node, path}` it runs only that node and those that feed it, into that file. GET /api/runs/ID gives
 * this, and POST /api/runs/ID/stop ends it.
 */
export interface RunStatus {
  state: "running" | "done" | "stopped" | "failed";
  error: string | null;
  seconds: number;
  /** From 0 to 1, if every input ends. */
  progress: number | null;
  is_endless: boolean;
  messages: { label: "note" | "warning"; text: string }[];
  /** A table that is only asked by a lookup has none. */
  nodes: Record<string, NodeStatus>;
}

/** GET /api/runs/ID/unmatched?node=N: up to 200 for each side of its joins. */
export interface UnmatchedRows {
  rows: {
    id: number;
    side: string;
    /** Such as `orders.csv:17`; empty for a row that comes from no one place. */
    place: string;
    reason: string;
    /** As JSON. */
    row: string;
  }[];
}

/** POST /api/runs/ID/why with `{row: id}`. It reads the inputs again, so it may take as long as the run. */
export interface Why {
  findings: { place: string; side: string; outcome: string; reason: string; message: string }[];
}
