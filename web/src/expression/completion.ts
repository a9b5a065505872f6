import { snippetCompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import type { Stream } from "../api/answers";
import { allProperties } from "../model/properties";
import { functionSignatures } from "./functions";
import { tokenize } from "./tokens";

const functionOptions = functionSignatures.map((signature) => {
  const name = signature.slice(0, signature.indexOf("("));
  return snippetCompletion(`${name}(\${})`, {
    label: name,
    detail: signature.slice(name.length),
    section: { name: "Functions", rank: 2 },
  });
});

/** A name as far as it is typed, with its dots, quotes and subscripts. */
const partialName = /(?:[\p{L}_]|"[^"]*"?)(?:[\p{L}\d_.]|"[^"]*"?|\[\d+\])*$/u;

export function complete(context: CompletionContext, streams: (Stream | null | undefined)[]): CompletionResult | null {
  const typed = context.matchBefore(partialName);
  const last = tokenize(context.state.sliceDoc(0, context.pos)).at(-1);
  if (!context.explicit && (!typed || last?.kind === "string" || last?.kind === "number" || last?.kind === "keyword"))
    return null;
  const properties = streams.flatMap(allProperties).map(({ sql, type, family }) => ({
    label: sql,
    detail: family === "row" || family === "array" ? family.toUpperCase() : type,
    section: { name: "Properties", rank: 1 },
  }));
  return { from: typed?.from ?? context.pos, options: [...properties, ...functionOptions] };
}
