export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

export function formatBriefly(count: number): string {
  return count < 10_000 ? formatCount(count) : count.toLocaleString("en-US", { notation: "compact" });
}

export function countOf(count: number, noun: string, format = formatCount): string {
  return `${format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatBytes(bytes: number): string {
  const units = ["bytes", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power] ?? ""}`;
}

/** The engine's messages begin in lower case, and often with a name, whose case must stay. */
export function asSentence(message: string): string {
  return message.replace(
    /^(a|an|the|it|its|there|this|no|choose|give|connect|write|two)\b(?= )/,
    (word) => word.charAt(0).toUpperCase() + word.slice(1),
  );
}

export function fileStem(path: string): string {
  return path.replace(/^.*\//, "").replace(/\..*$/, "");
}
