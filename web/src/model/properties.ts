import type { Property, Stream } from "../api/answers";
import type { Path } from "../api/flow";

export function samePath(a: Path | undefined, b: Path | undefined): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function flatten(properties: Property[]): Property[] {
  return properties.flatMap((property) => [property, ...flatten(property.children)]);
}

/** At every depth, those inside arrays too. */
export function allProperties(stream: Stream | null | undefined): Property[] {
  return flatten(stream?.properties ?? []);
}

/** Those that a setting can name: any that is not inside an array. */
export function namedProperties(stream: Stream | null | undefined): Property[] {
  return allProperties(stream).filter(({ path }) => path.length > 0);
}

export function plainProperties(stream: Stream | null | undefined): Property[] {
  return namedProperties(stream).filter(({ family }) => family !== "row" && family !== "array");
}

export function timeProperties(stream: Stream | null | undefined): Property[] {
  return namedProperties(stream).filter(({ family }) => family === "time");
}

export function onlyTimestamp(stream: Stream | null | undefined): Property | undefined {
  const times = stream?.properties.filter(({ family }) => family === "time");
  return times?.length === 1 ? times[0] : undefined;
}

/** The time that a setting names, or else the stream's event time. */
export function chosenTime(stream: Stream | null | undefined, setting: Path | undefined): Path | undefined {
  return setting?.length ? setting : namedProperties(stream).find((property) => property.is_event_time)?.path;
}
