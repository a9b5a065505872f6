import type { ComponentType } from "react";
import type { NodeKind } from "../../api/flow";
import { Aggregates, AggregateWindow } from "./Aggregate";
import { Branches, BranchResult } from "./AggregateJoin";
import { FilterCondition, JoinCondition } from "./Condition";
import { Destination } from "./Destination";
import { Details, KeyedDetails, LookupDetails, TemporalDetails } from "./Details";
import { Interval } from "./Interval";
import { Matching } from "./Matching";
import { Output } from "./Output";
import { AddedProperties, Query, Unpack } from "./Processors";
import { SourceColumns, SourceOrigin, SourceTime } from "./Source";
import { JoinWindow } from "./Window";

export interface Step {
  title: string;
  /** By default, what the kind of node does. */
  about?: string;
  /** A problem with one of these belongs to this step, and blocks its Next. */
  settings: string[];
  Form: ComponentType;
  hidesPreview?: boolean;
}

const details = (Form: ComponentType = Details, ...settings: string[]): Step => ({
  title: "Details",
  settings: ["name", "inputs", ...settings],
  Form,
});

const condition: Step = {
  title: "Join condition",
  about: "Say what two events must have in common to match.",
  settings: ["condition"],
  Form: JoinCondition,
};
const matching: Step = {
  title: "Matching criteria",
  about: "Tick the cases that should give a result.",
  settings: ["keep"],
  Form: Matching,
};
const output: Step = {
  title: "Output properties",
  about: "Rename or remove the properties that this node passes on.",
  settings: ["output"],
  Form: Output,
  hidesPreview: true,
};
const times = ["left_time", "right_time"];
const windows = ["inherit", "duration", "slide"];

export const stepsByKind: Record<NodeKind, Step[]> = {
  source: [
    { title: "Data", settings: ["name", "options"], Form: SourceOrigin },
    {
      title: "Columns",
      about: "Columns are found by themselves. Declare them only to fix their names and types.",
      settings: ["columns"],
      Form: SourceColumns,
    },
    {
      title: "Time and key",
      about: "Joins and windows go by when each event happened, not by when it is read.",
      settings: ["time", "delay", "idle_timeout", "primary_key"],
      Form: SourceTime,
    },
  ],
  destination: [{ ...details(Destination, "options", "primary_key"), hidesPreview: true }],
  filter: [
    details(),
    {
      title: "Condition",
      about: "Only the events for which it is true go on.",
      settings: ["condition"],
      Form: FilterCondition,
    },
  ],
  transform: [
    details(),
    {
      title: "New properties",
      about: "Work each one out from the properties of the event.",
      settings: ["added"],
      Form: AddedProperties,
    },
    output,
  ],
  unpack: [details(), { title: "Array", settings: ["array", "element", "keep_empty"], Form: Unpack }, output],
  combine: [details()],
  aggregate: [
    details(),
    {
      title: "Time window",
      about: "Each window gives its results when it closes.",
      settings: ["time", ...windows],
      Form: AggregateWindow,
    },
    {
      title: "Aggregates",
      about: "Each group gives one result with these values.",
      settings: ["group_by", "aggregates"],
      Form: Aggregates,
    },
  ],
  interval_join: [
    details(),
    condition,
    {
      title: "Time condition",
      about: "Each event of one input opens an interval, in which the other input’s events are looked for.",
      settings: [...times, "anchor", "start", "end"],
      Form: Interval,
    },
    matching,
    output,
  ],
  window_join: [
    details(),
    condition,
    {
      title: "Time condition",
      about: "Two events match only if their event times fall into the same window.",
      settings: [...times, ...windows],
      Form: JoinWindow,
    },
    matching,
    output,
  ],
  temporal_join: [details(TemporalDetails, ...times, "tolerance"), condition, matching, output],
  latest_join: [details(), condition, matching, output],
  keyed_join: [details(KeyedDetails, "one_to_one"), condition, matching, output],
  lookup: [details(LookupDetails, "cache_ttl"), condition, matching, output],
  aggregate_join: [
    details(),
    {
      title: "Branches",
      about: "Events of all branches meet by their key. Each branch is aggregated by itself.",
      settings: ["branches"],
      Form: Branches,
    },
    {
      title: "Window and output",
      about: "Each event gives a result, over the events of its key from one window length before it up to itself.",
      settings: ["window_length", "output_name", "single_side"],
      Form: BranchResult,
    },
  ],
  sql: [
    details(),
    { title: "Query", about: "One SELECT, which calls the inputs by their names.", settings: ["query"], Form: Query },
  ],
};
