// Just enough of SQL's spelling to colour a text and to find the names in it.

export interface Token {
  kind: "comment" | "string" | "number" | "keyword" | "name" | "symbol";
  text: string;
  from: number;
}

const keywords = new Set(
  `all and anti as asc asof between by case cast create cross desc distinct else end false from full group having ilike
   in inner insert interval into is join left like limit not null on or order outer right select semi table then true
   union using when where with`.split(/\s+/),
);

const spellings = {
  comment: /--.*|\/\*[^]*?(?:\*\/|$)/,
  string: /'(?:[^']|'')*'?/,
  number: /\d[\w.]*/,
  name: /[\p{L}_][\p{L}\d_]*|"(?:[^"]|"")*"|`[^`]*`/u,
  symbol: /\S/,
};
const spelledKinds = Object.keys(spellings) as Token["kind"][];
const anyToken = new RegExp(
  Object.values(spellings)
    .map(({ source }) => `(${source})`)
    .join("|"),
  "gu",
);

export function tokenize(sql: string): Token[] {
  return [...sql.matchAll(anyToken)].map((match) => {
    const spelled = spelledKinds.find((_, index) => match[index + 1]) ?? "symbol";
    return { kind: keywords.has(match[0].toLowerCase()) ? "keyword" : spelled, text: match[0], from: match.index };
  });
}

export function quoteName(name: string): string {
  const isPlain = /^[A-Za-z_]\w*$/.test(name) && !keywords.has(name.toLowerCase());
  return isPlain ? name : `"${name.replaceAll('"', '""')}"`;
}

export function unquoteName(text: string): string {
  return /^["`]/.test(text) ? text.slice(1, -1).replaceAll('""', '"') : text;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** Both conditions, with the first in brackets if an OR in it would otherwise take the second. */
export function conjoin(condition: string, addition: string): string {
  const tokens = tokenize(condition);
  if (tokens.length === 0) return addition;
  const first = condition.trim() + (tokens.at(-1)?.kind === "comment" ? "\n" : "");
  return `${tokens.some(({ text }) => text.toLowerCase() === "or") ? `(${first})` : first} AND ${addition}`;
}
