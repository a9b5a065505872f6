import { acceptCompletion, autocompletion, startCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { Decoration, EditorView, keymap, placeholder as showPlaceholder } from "@codemirror/view";
import { useLayoutEffect, useRef } from "react";
import type { Stream } from "../api/answers";
import { IconButton } from "../ui/Button";
import { complete } from "./completion";
import { tokenize } from "./tokens";

const colours = EditorView.decorations.compute(["doc"], (state) =>
  Decoration.set(
    tokenize(state.doc.toString()).map(({ kind, text, from }) =>
      Decoration.mark({ class: `token-${kind}` }).range(from, from + text.length),
    ),
  ),
);

interface ExpressionEditorProps {
  label: string;
  value: string | undefined;
  onChange: (value: string) => void;
  /** Whose properties are offered. */
  streams: (Stream | null | undefined)[];
  placeholder?: string;
  size?: "line" | "box" | "page";
}

export function ExpressionEditor({
  label,
  value = "",
  onChange,
  streams,
  placeholder = "",
  size = "line",
}: ExpressionEditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef({ value, onChange, streams });
  useLayoutEffect(() => {
    latest.current = { value, onChange, streams };
  });

  useLayoutEffect(() => {
    const created = new EditorView({
      parent: parent.current ?? undefined,
      doc: latest.current.value,
      extensions: [
        history(),
        colours,
        autocompletion({
          override: [(context) => complete(context, latest.current.streams)],
          icons: false,
          interactionDelay: 0,
        }),
        keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
        showPlaceholder(placeholder),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged && state.doc.toString() !== latest.current.value)
            latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    view.current = created;
    return () => created.destroy();
  }, [label, placeholder]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc;
    if (shown && shown.toString() !== value)
      view.current?.dispatch({ changes: { from: 0, to: shown.length, insert: value } });
  }, [value]);

  function offerCompletions() {
    view.current?.focus();
    if (view.current) startCompletion(view.current);
  }

  return (
    <div className={`expression ${size}`}>
      <div ref={parent} className="grow" />
      <IconButton icon="down" label="Properties and functions (Ctrl+Space)" tabIndex={-1} onClick={offerCompletions} />
    </div>
  );
}
