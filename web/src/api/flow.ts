// A flow as it is stored. docs/flows.md describes it, and src/flow reads it.
// Any setting may be missing or empty while a node is being configured: the check then says so.

export interface Flow {
  format: "tenon-flow";
  version: 1;
  nodes: FlowNode[];
}

export type NodeKind = keyof SettingsByKind;

export type FlowNode = { [Kind in NodeKind]: NodeOf<Kind> }[NodeKind];

export interface NodeOf<Kind extends NodeKind> {
  id: string;
  kind: Kind;
  /** Unique in the flow, whatever its case. Expressions further on call the node's rows by it. */
  name: string;
  x: number;
  y: number;
  /** The nodes that feed it, by port. A join of two has its left and then its right; null is an open port. */
  inputs: (string | null)[];
  settings: Partial<SettingsByKind[Kind]>;
}

export interface SettingsByKind {
  source: SourceSettings;
  filter: { condition: string };
  transform: { added: AddedProperty[]; output: OutputEdit[] };
  unpack: { array: Path; element: string; keep_empty: boolean; output: OutputEdit[] };
  /** Any number of inputs, whose properties go by name. */
  combine: Record<string, never>;
  aggregate: AggregateSettings;
  interval_join: IntervalJoinSettings;
  window_join: JoinSettings & JoinTimes & WindowSettings;
  /** The left input is the main one, and the right the supplementary one. */
  temporal_join: JoinSettings & JoinTimes & { tolerance: Duration };
  latest_join: JoinSettings;
  keyed_join: JoinSettings & { one_to_one: boolean };
  /** The right input is the table that is asked. */
  lookup: JoinSettings & { cache_ttl: Duration };
  aggregate_join: AggregateJoinSettings;
  /** Any number of inputs, which the query calls by their names. */
  sql: { query: string };
  destination: { options: Options; primary_key: string[] };
}

/** The names from the top of a row down to a property. */
export type Path = string[];

/** A whole number, which may have a minus, and one of the units ms, s, m, h and d: `30m`. */
export type Duration = string;

/** The options of a connector, as in SQL's WITH. A path is relative to the flow's folder. */
export type Options = Record<string, string | string[]>;

export interface SourceSettings {
  options: Options;
  /** With none, they are inferred. */
  columns: { name: string; type: string }[];
  /** The top-level property that has the event time. */
  time: string;
  delay: Duration;
  idle_timeout: Duration;
  primary_key: string[];
}

export interface AddedProperty {
  name: string;
  expression: string;
}

/** `left` is also a node's only input; `own` is for what the node adds itself. */
export type Side = "left" | "right" | "own";

export interface PropertySource {
  side: Side;
  path: Path;
}

export interface OutputEdit extends PropertySource {
  name?: string;
  /** If it is missing, the property is removed only if it would always be NULL. */
  removed?: boolean;
}

/** The rows of the table that picks a join's type. */
export type Outcome = "matched" | "left_only" | "right_only";

export interface JoinSettings {
  condition: string;
  /** By default `matched` alone. Temporal and latest joins and lookups have no `right_only`. */
  keep: Outcome[];
  output: OutputEdit[];
}

/** By default, each input's event time. */
export interface JoinTimes {
  left_time: Path;
  right_time: Path;
}

export interface IntervalJoinSettings extends JoinSettings, JoinTimes {
  /** The event that sets the interval, by default the left one. The other is the event to detect. */
  anchor: "left" | "right";
  /** From the anchor's time to the start and to the end of the interval. */
  start: Duration;
  end: Duration;
}

export interface WindowSettings {
  /** Whether an input's windows are used, if one has any. True by default. */
  inherit: boolean;
  duration: Duration;
  /** For rolling windows: from the start of one to the start of the next. */
  slide: Duration;
}

export type Aggregator =
  | "count"
  | "count_distinct"
  | "sum"
  | "avg"
  | "min"
  | "max"
  | "median"
  | "stddev"
  | "first"
  | "last"
  | "list"
  | "set";

/** With no window, the groups come when the input ends. */
export interface AggregateSettings extends WindowSettings {
  time: Path;
  group_by: Path[];
  /** A `count` with no expression counts rows. */
  aggregates: { name: string; aggregator: Aggregator; expression: string }[];
}

export interface Branch {
  /** By default, its input's. */
  name?: string;
  /** These two are expressions over the branch's input. A `count` with no value counts rows. */
  key?: string;
  value?: string;
  aggregator?: Aggregator;
  /** The result for a range that has no rows; `null` by default. */
  empty?: "zero" | "null";
  /** By default, its input's event time. */
  time?: Path;
}

export interface AggregateJoinSettings {
  /** One for each input, in their order. */
  branches: Branch[];
  window_length: Duration;
  /** The property that holds the key and a field for each branch. */
  output_name: string;
  /** Only the first branch's rows give results, which then keep that row's properties. */
  single_side: boolean;
}
