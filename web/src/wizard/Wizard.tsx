import { useEffect, useState } from "react";
import type { Problem } from "../api/answers";
import type { Flow, FlowNode } from "../api/flow";
import { isNameTaken } from "../model/graph";
import { kinds } from "../model/kinds";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Icon, KindIcon } from "../ui/Icon";
import { Notice } from "../ui/Notice";
import { Question } from "../ui/Question";
import { wizardContext } from "./context";
import { SamplePreview, TimelinePreview } from "./Preview";
import { PropertyTree } from "./PropertyTree";
import { stepsByKind, type Step } from "./steps";
import { useDraft } from "./useDraft";
import { useProblemPlaces } from "./useProblemPlaces";

function owns(step: Step, { setting }: Problem): boolean {
  return step.settings.includes(setting.split(".")[0] ?? "");
}

interface WizardProps {
  flow: Flow;
  node: FlowNode;
  onConfigure: (node: FlowNode) => void;
  onClose: () => void;
}

export function Wizard({ flow: stored, node, onConfigure, onClose }: WizardProps) {
  const { flow, draft, change, check, recheck, version, error, isChecking } = useDraft(stored, node);
  const { claim, at } = useProblemPlaces();
  const [position, setPosition] = useState(0);
  const [furthest, setFurthest] = useState(0);
  const [showsTree, setShowsTree] = useState(false);
  const [isLeaving, setLeaving] = useState(false);
  // A click that comes before the server's answer waits for it.
  const [intent, setIntent] = useState<"next" | "configure">();

  const { title, group } = kinds[node.kind];
  const steps = stepsByKind[node.kind];
  const step = steps[position] as Step;
  const isLast = position === steps.length - 1;
  const hasProblem = (some: Step) => check?.problems.some((problem) => owns(some, problem)) ?? false;
  const isBlocked = hasProblem(step);
  const isForThisStep = (problem: Problem) => owns(step, problem) || !steps.some((other) => owns(other, problem));
  // Any other fault may be kept for later, but these would spoil the expressions that use the name.
  const hasUsableName = draft.name.trim() !== "" && !isNameTaken(stored, draft.name, node.id);
  if (position > furthest) setFurthest(position);

  useEffect(() => {
    if (!intent || isChecking) return;
    setIntent(undefined);
    if (intent === "next" && !isBlocked) setPosition(position + 1);
    if (intent === "configure" && hasUsableName) {
      onConfigure(draft);
      onClose();
    }
  }, [intent, isChecking, isBlocked, hasUsableName, position, draft, onConfigure, onClose]);

  const leave = () => (JSON.stringify(draft) === JSON.stringify(node) ? onClose() : setLeaving(true));
  const configureButton = (
    <Button look={isLast ? "primary" : "plain"} disabled={!hasUsableName} onClick={() => setIntent("configure")}>
      Configure
    </Button>
  );

  return (
    <Dialog label={`Configure ${title}`} className="wizard" onEscape={leave}>
      <wizardContext.Provider value={{ flow, draft, change, check, recheck, claim, at }}>
        <header className="row">
          <KindIcon kind={node.kind} />
          <h2>Configure {title}</h2>
          <span className="grow clip muted">{draft.name}</span>
          {node.kind !== "source" && (
            <Button look="quiet" icon="tree" aria-pressed={showsTree} onClick={() => setShowsTree(!showsTree)}>
              View input properties
            </Button>
          )}
          <IconButton icon="close" label="Close" onClick={leave} />
        </header>
        <nav aria-label="Steps">
          {steps.map((some, index) => {
            const state = hasProblem(some) ? (index <= furthest ? "error" : "") : index < furthest ? "ok" : "";
            return (
              <button key={some.title} aria-current={index === position && "step"} onClick={() => setPosition(index)}>
                <span className={`mark ${index === position ? "current" : state}`} aria-hidden>
                  {state && index !== position ? <Icon name={state === "ok" ? "check" : "alert"} /> : index + 1}
                </span>
                {some.title}
              </button>
            );
          })}
        </nav>
        <main key={position} className="scroll">
          <div className="stack">
            <div>
              <h3>{step.title}</h3>
              <p className="muted">{step.about ?? kinds[node.kind].about}</p>
            </div>
            <Notice tone="error" text={error} />
            {check?.status === "waiting" && (
              <Notice
                tone="warning"
                text="A node that feeds this one has a problem. Mend that first, and its properties will show here."
              />
            )}
            {at("", check?.problems)
              .filter(isForThisStep)
              .map(({ message }, index) => (
                <Notice key={index} tone="error" text={message} />
              ))}
            {at("", check?.warnings)
              .filter(isForThisStep)
              .map(({ message }, index) => (
                <Notice key={index} tone="warning" text={message} />
              ))}
            <step.Form />
          </div>
        </main>
        {showsTree && <PropertyTree streams={check?.inputs.filter((stream) => stream !== null) ?? []} />}
        {!step.hidesPreview &&
          (group === "joins" ? <TimelinePreview version={version} /> : <SamplePreview version={version} />)}
        <footer className="row" aria-busy={isChecking}>
          <Button look="quiet" onClick={onClose}>
            Cancel
          </Button>
          <span className="grow checking muted">{isChecking && "Checking…"}</span>
          {!isLast && configureButton}
          {position > 0 && <Button onClick={() => setPosition(position - 1)}>Back</Button>}
          {isLast ? (
            configureButton
          ) : (
            // Still clickable, since the click may be what leaves a field and so mends the problem.
            <Button look="primary" aria-disabled={isBlocked && !isChecking} onClick={() => setIntent("next")}>
              Next
            </Button>
          )}
        </footer>
      </wizardContext.Provider>
      {isLeaving && (
        <Question
          title="Discard your changes?"
          confirm="Discard"
          isDangerous
          onConfirm={onClose}
          onCancel={() => setLeaving(false)}
        >
          <p>They reach the flow only when you click Configure.</p>
        </Question>
      )}
    </Dialog>
  );
}
