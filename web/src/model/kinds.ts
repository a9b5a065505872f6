import type { NodeKind, Outcome, SettingsByKind } from "../api/flow";

export const groups = { events: "Events", processors: "Processors", joins: "Joins", advanced: "Advanced" };

interface KindInfo<Kind extends NodeKind> {
  title: string;
  group: keyof typeof groups;
  about: string;
  /** A name for each input port; `many` is one port that takes any number of links. */
  ports: string[] | "many";
  /** For a join of two: the rows of the table that picks its type. */
  outcomes?: Outcome[];
  initial?: Partial<SettingsByKind[Kind]>;
}

const oneInput = ["Input"];
const symmetric = {
  group: "joins",
  ports: ["Left", "Right"],
  outcomes: ["matched", "left_only", "right_only"],
} satisfies Partial<KindInfo<NodeKind>>;
const enriching = {
  group: "joins",
  ports: ["Main", "Supplementary"],
  outcomes: ["matched", "left_only"],
} satisfies Partial<KindInfo<NodeKind>>;

export const kinds: { [Kind in NodeKind]: KindInfo<Kind> } = {
  source: { title: "Source", group: "events", ports: [], about: "Reads a file, a Kafka topic or a table." },
  destination: {
    title: "Destination",
    group: "events",
    ports: oneInput,
    about: "Writes to a file, a Kafka topic or a table.",
  },
  filter: { title: "Filter", group: "processors", ports: oneInput, about: "Keeps the events that meet a condition." },
  transform: {
    title: "Transform",
    group: "processors",
    ports: oneInput,
    about: "Adds, renames and removes properties.",
  },
  unpack: {
    title: "Unpack array",
    group: "processors",
    ports: oneInput,
    about: "Gives one event for each element of an array.",
    initial: { element: "element" },
  },
  combine: {
    title: "Combine",
    group: "processors",
    ports: "many",
    about: "Puts several streams into one, property by name.",
  },
  aggregate: {
    title: "Aggregate",
    group: "processors",
    ports: oneInput,
    about: "Counts and totals events by group and time window.",
    initial: { aggregates: [{ name: "events", aggregator: "count", expression: "" }] },
  },
  interval_join: {
    ...symmetric,
    title: "Interval join",
    about: "Pairs events whose times lie within a span of each other.",
    initial: { start: "0m", end: "1h" },
  },
  window_join: {
    ...symmetric,
    title: "Window join",
    about: "Pairs events that fall into the same time window.",
    initial: { duration: "1h" },
  },
  temporal_join: {
    ...enriching,
    title: "Temporal join",
    about: "Gives each event the version of its key that held at its time.",
  },
  latest_join: {
    ...enriching,
    title: "Latest join",
    about: "Gives each event the newest row of its key that has arrived.",
  },
  keyed_join: { ...symmetric, title: "Keyed join", about: "Pairs events that share a key, whatever their times." },
  aggregate_join: {
    title: "Aggregate join",
    group: "joins",
    ports: "many",
    about: "For each event, totals the recent events of its key in every branch.",
    initial: { window_length: "1h", output_name: "totals" },
  },
  lookup: {
    ...enriching,
    ports: ["Main", "Table"],
    title: "Lookup",
    about: "Asks a table, Redis or a web service for each event's key.",
  },
  sql: { title: "SQL", group: "advanced", ports: "many", about: "Runs a query of your own over its inputs." },
};

export const allKinds = Object.keys(kinds) as NodeKind[];

export function isKind(text: string): text is NodeKind {
  return Object.hasOwn(kinds, text);
}
