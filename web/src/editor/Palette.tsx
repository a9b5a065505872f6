import type { NodeKind } from "../api/flow";
import { allKinds, groups, kinds } from "../model/kinds";
import { KindIcon } from "../ui/Icon";

export const draggedKindType = "application/x-tenon-node";

export function Palette({ onAdd }: { onAdd: (kind: NodeKind) => void }) {
  return (
    <nav className="palette nokey" aria-label="Palette">
      {Object.entries(groups).map(([group, title]) => (
        <section key={group}>
          <h2>{title}</h2>
          {allKinds
            .filter((kind) => kinds[kind].group === group)
            .map((kind) => (
              <button
                key={kind}
                title={kinds[kind].about}
                draggable
                onClick={() => onAdd(kind)}
                onDragStart={({ dataTransfer }) => dataTransfer.setData(draggedKindType, kind)}
              >
                <KindIcon kind={kind} />
                {kinds[kind].title}
              </button>
            ))}
        </section>
      ))}
    </nav>
  );
}
