// Changes to a flow's nodes and links. Each gives a new value, so that the history can keep the old one.

import type { Branch, Flow, FlowNode, JoinSettings, JoinTimes, NodeKind } from "../api/flow";
import { kinds } from "./kinds";

export interface Point {
  x: number;
  y: number;
}

export const emptyFlow: Flow = { format: "tenon-flow", version: 1, nodes: [] };

export function findNode(flow: Flow, id: string | null | undefined): FlowNode | undefined {
  return flow.nodes.find((node) => node.id === id);
}

export function mapNodes(flow: Flow, change: (node: FlowNode) => FlowNode): Flow {
  return { ...flow, nodes: flow.nodes.map(change) };
}

export function replaceNode(flow: Flow, replacement: FlowNode): Flow {
  return mapNodes(flow, (node) => (node.id === replacement.id ? replacement : node));
}

export function withSettings(node: FlowNode, patch: object): FlowNode {
  return { ...node, settings: { ...node.settings, ...patch } } as FlowNode;
}

/** Equal for two flows that differ only in where their nodes stand. */
export function meaningOf(flow: Flow): string {
  return JSON.stringify(mapNodes(flow, (node) => ({ ...node, x: 0, y: 0 })));
}

export function isNameTaken(flow: Flow, name: string, exceptId?: string): boolean {
  return flow.nodes.some((node) => node.id !== exceptId && node.name.toLowerCase() === name.toLowerCase());
}

function firstFree(stem: string, isTaken: (name: string) => boolean): string {
  let number = 1;
  while (isTaken(`${stem}_${number}`)) number++;
  return `${stem}_${number}`;
}

export function hasInitialName(node: FlowNode): boolean {
  return new RegExp(`^${node.kind}_\\d+$`).test(node.name);
}

export function csvPath(folder: string, nodeName: string): string {
  return `${folder}/${nodeName.replace(/[^\p{L}\d_-]+/gu, "_")}.csv`;
}

/** A destination's file follows its name, until it is given a path of its own. */
export function withName(node: FlowNode, name: string): FlowNode {
  const options = node.kind === "destination" ? node.settings.options : undefined;
  if (options?.path !== csvPath("results", node.name)) return { ...node, name };
  return withSettings({ ...node, name }, { options: { ...options, path: csvPath("results", name) } });
}

export function newNode(flow: Flow, kind: NodeKind, at: Point): FlowNode {
  const { ports, initial } = kinds[kind];
  const name = firstFree(kind, (name) => isNameTaken(flow, name));
  return {
    // Random, so that a run's figures for a deleted node never show on a later one.
    id: `n${Math.random().toString(36).slice(2, 10)}`,
    kind,
    name,
    x: Math.round(at.x),
    y: Math.round(at.y),
    inputs: ports === "many" ? [] : ports.map(() => null),
    settings: kind === "destination" ? { options: { path: csvPath("results", name) } } : { ...initial },
  } as FlowNode;
}

/** Whether `id` is the node `fedId` or lies upstream of it. */
function feeds(flow: Flow, id: string, fedId: string): boolean {
  // A set visits what is added while it is walked, and each node once.
  const upstream = new Set([fedId]);
  for (const reached of upstream) {
    for (const input of findNode(flow, reached)?.inputs ?? []) if (input !== null) upstream.add(input);
  }
  return upstream.has(id);
}

export function canFeed(flow: Flow, source: FlowNode, target: FlowNode): boolean {
  return source.kind !== "destination" && target.kind !== "source" && !feeds(flow, target.id, source.id);
}

export function branchesOf(node: FlowNode): Branch[] {
  if (node.kind !== "aggregate_join") return [];
  return node.inputs.map((_, port) => ({ aggregator: "count", ...node.settings.branches?.[port] }));
}

function withBranches(node: FlowNode, branches: Branch[]): FlowNode {
  return node.kind === "aggregate_join" ? withSettings(node, { branches }) : node;
}

/** With no port named, the link takes the first that is open. */
export function withInput(node: FlowNode, sourceId: string, port?: number): FlowNode {
  const { ports } = kinds[node.kind];
  if (ports === "many") {
    // Only an aggregate join has a use for one input twice: two totals of it.
    if (node.inputs.includes(sourceId) && node.kind !== "aggregate_join") return node;
    const linked = { ...node, inputs: [...node.inputs, sourceId] };
    return withBranches(linked, branchesOf(linked));
  }
  const chosen = port ?? ports.findIndex((_, index) => !node.inputs[index]);
  return { ...node, inputs: ports.map((_, index) => (index === chosen ? sourceId : (node.inputs[index] ?? null))) };
}

export function withoutInputs(node: FlowNode, isCut: (input: string | null, port: number) => boolean): FlowNode {
  const stays = node.inputs.map((input, port) => !isCut(input, port));
  if (stays.every(Boolean)) return node;
  if (kinds[node.kind].ports !== "many") {
    return { ...node, inputs: node.inputs.map((input, port) => (stays[port] ? input : null)) };
  }
  const branches = branchesOf(node).filter((_, port) => stays[port]);
  return withBranches({ ...node, inputs: node.inputs.filter((_, port) => stays[port]) }, branches);
}

export function linkId(targetId: string, port: number): string {
  return `${targetId}:${port}`;
}

/** Removes the nodes and links that have these ids. */
export function removeParts(flow: Flow, ids: string[]): Flow {
  const nodes = flow.nodes
    .filter((node) => !ids.includes(node.id))
    .map((node) =>
      withoutInputs(node, (input, port) => ids.some((id) => id === input || id === linkId(node.id, port))),
    );
  return { ...flow, nodes };
}

/** Exchanges the inputs of a join of two, with the settings that belong to each. */
export function withSidesSwapped(node: FlowNode): FlowNode {
  const swapped = { ...node, inputs: [node.inputs[1] ?? null, node.inputs[0] ?? null] };
  const { left_time, right_time, output } = node.settings as Partial<JoinSettings & JoinTimes>;
  const opposite = { left: "right", right: "left", own: "own" };
  return withSettings(swapped, {
    left_time: right_time,
    right_time: left_time,
    output: output?.map((edit) => ({ ...edit, side: opposite[edit.side] })),
  });
}
