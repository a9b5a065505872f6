import {
  applyNodeChanges,
  Background,
  Controls,
  ReactFlow,
  useReactFlow,
  type Edge,
  type EdgeChange,
  type NodeChange,
  type OnConnectEnd,
} from "@xyflow/react";
import { useMemo, useState, type DragEvent, type KeyboardEvent } from "react";
import type { Flow, NodeKind } from "../api/flow";
import { canFeed, findNode, linkId, mapNodes, replaceNode, withInput, type Point } from "../model/graph";
import { isKind, kinds } from "../model/kinds";
import { useCanvas } from "./canvasContext";
import { Link } from "./Link";
import { NodeCard, type CardNode } from "./NodeCard";
import { draggedKindType } from "./Palette";
import { cardSize } from "./placement";
import type { EditFlow } from "./useHistory";

const nodeTypes = { card: NodeCard };
const edgeTypes = { default: Link };
const deleteKeys = ["Delete", "Backspace"];
export const wholeFlowView = { maxZoom: 1, padding: 0.12 };

/** The flow's nodes, with what only React Flow knows of them: sizes, selection, and a drag under way. */
function cardsOf(flow: Flow, earlier: CardNode[]): CardNode[] {
  return flow.nodes.map((node) => {
    const card = earlier.find(({ id }) => id === node.id);
    const position = card?.dragging ? card.position : { x: node.x, y: node.y };
    return { ...cardSize, ...card, id: node.id, type: "card", position, ariaLabel: node.name, data: { node } };
  });
}

function linksOf(flow: Flow, selected: string[]): Edge[] {
  return flow.nodes.flatMap((target) =>
    target.inputs.flatMap((input, port) => {
      const source = findNode(flow, input);
      if (!source) return [];
      const id = linkId(target.id, port);
      const targetHandle = kinds[target.kind].ports === "many" ? "0" : String(port);
      const ariaLabel = `${source.name} to ${target.name}`;
      return { id, source: source.id, target: target.id, targetHandle, ariaLabel, selected: selected.includes(id) };
    }),
  );
}

function mayLink(flow: Flow, sourceId: string, targetId: string): boolean {
  const source = findNode(flow, sourceId);
  const target = findNode(flow, targetId);
  return !!source && !!target && canFeed(flow, source, target);
}

interface CanvasProps {
  flow: Flow;
  edit: EditFlow;
  onAdd: (kind: NodeKind, at: Point) => void;
  onSelect: (id: string) => void;
}

export function Canvas({ flow, edit, onAdd, onSelect }: CanvasProps) {
  const { configure, remove } = useCanvas();
  const { screenToFlowPosition } = useReactFlow();
  const [opensWithNodes] = useState(flow.nodes.length > 0);
  const [changedCards, setChangedCards] = useState<CardNode[]>([]);
  const [selectedLinks, setSelectedLinks] = useState<string[]>([]);
  const cards = useMemo(() => cardsOf(flow, changedCards), [flow, changedCards]);
  const links = useMemo(() => linksOf(flow, selectedLinks), [flow, selectedLinks]);

  function onNodesChange(changes: NodeChange<CardNode>[]) {
    setChangedCards((earlier) => applyNodeChanges(changes, cardsOf(flow, earlier)));
    const moved = new Map<string, Point>();
    for (const change of changes) {
      if (change.type === "select" && change.selected) onSelect(change.id);
      if (change.type === "position" && change.position && !change.dragging) {
        moved.set(change.id, { x: Math.round(change.position.x), y: Math.round(change.position.y) });
      }
    }
    if (moved.size > 0) edit((current) => mapNodes(current, (node) => ({ ...node, ...moved.get(node.id) })));
  }

  function onEdgesChange(changes: EdgeChange[]) {
    for (const change of changes) {
      if (change.type !== "select" && change.type !== "remove") continue;
      const added = change.type === "select" && change.selected ? [change.id] : [];
      setSelectedLinks((ids) => [...ids.filter((id) => id !== change.id), ...added]);
    }
  }

  function connect(sourceId: string, targetId: string, port?: number) {
    const target = findNode(flow, targetId);
    if (target && mayLink(flow, sourceId, targetId))
      edit((current) => replaceNode(current, withInput(target, sourceId, port)));
  }

  const connectToCard: OnConnectEnd = (event, { isValid, fromHandle }) => {
    if (isValid || fromHandle?.type !== "source") return;
    const targetId = cardIdOf(event.target instanceof Element ? event.target.closest(".react-flow__node") : null);
    if (targetId) connect(fromHandle.nodeId, targetId);
  };

  function onDrop(event: DragEvent) {
    event.preventDefault();
    const kind = event.dataTransfer.getData(draggedKindType);
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    if (isKind(kind)) onAdd(kind, { x: x - cardSize.width / 2, y: y - cardSize.height / 2 });
  }

  function onKeyDown(event: KeyboardEvent) {
    const id = cardIdOf(event.target);
    if (event.key !== "Enter" || !id) return;
    event.preventDefault();
    configure(id);
  }

  return (
    <div className="canvas" onDrop={onDrop} onDragOver={(event) => event.preventDefault()} onKeyDown={onKeyDown}>
      <ReactFlow
        aria-label="Canvas"
        nodes={cards}
        edges={links}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        onNodesChange={onNodesChange}
        onEdgesChange={onEdgesChange}
        onConnect={({ source, target, targetHandle }) => connect(source, target, Number(targetHandle))}
        onConnectEnd={connectToCard}
        isValidConnection={({ source, target }) => mayLink(flow, source, target)}
        onDelete={({ nodes, edges }) => remove([...nodes, ...edges].map(({ id }) => id))}
        onNodeClick={(_, { id }) => onSelect(id)}
        onNodeDoubleClick={(_, { id }) => configure(id)}
        deleteKeyCode={deleteKeys}
        connectionRadius={28}
        zoomOnDoubleClick={false}
        minZoom={0.2}
        fitView={opensWithNodes}
        fitViewOptions={wholeFlowView}
        proOptions={{ hideAttribution: true }}
      >
        <Background gap={20} size={1.5} color="#c3cad6" />
        <Controls showInteractive={false} fitViewOptions={wholeFlowView} position="bottom-right" />
      </ReactFlow>
      {flow.nodes.length === 0 && (
        <div className="canvas-hint">
          <h2>Drag a source here to begin</h2>
          <p>Add a second one and a join, then draw a line from each source’s port to the join.</p>
        </div>
      )}
    </div>
  );
}

function cardIdOf(element: EventTarget | null): string | undefined {
  return element instanceof HTMLElement && element.matches(".react-flow__node") ? element.dataset.id : undefined;
}
