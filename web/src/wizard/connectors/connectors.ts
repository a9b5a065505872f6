// The options that have a field of their own. Any other can be given in the free list.

import type { Options } from "../../api/flow";

export interface OptionInfo {
  name: string;
  label: string;
  placeholder?: string;
  isAddress?: boolean;
  /** Values and their texts. The first is the connector's default, and has the empty value. */
  choices?: [string, string][];
}

export interface Connector {
  title: string;
  options: OptionInfo[];
  /** It can't be checked until its columns are declared. */
  needsColumns?: boolean;
}

const brokers = { name: "brokers", isAddress: true, label: "Brokers", placeholder: "localhost:9092" };
const topic = { name: "topic", label: "Topic" };
const table = { name: "table", label: "Table" };
const registry = { name: "registry", isAddress: true, label: "Schema registry, for Avro" };
const formats: [string, string][] = [
  ["", "JSON"],
  ["csv", "CSV"],
  ["avro", "Avro"],
];

const postgres = {
  title: "PostgreSQL",
  options: [{ name: "url", isAddress: true, label: "URL", placeholder: "postgresql://user@host/database" }, table],
};
const sqlite = { title: "SQLite", options: [{ name: "path", label: "Database file", placeholder: "shop.db" }, table] };

export const sourceConnectors: Record<string, Connector> = {
  file: {
    title: "File",
    options: [
      { name: "path", label: "Path in the workspace", placeholder: "orders.csv, or logs/*.jsonl for several" },
      {
        name: "follow",
        label: "At the end of the file",
        choices: [
          ["", "Stop"],
          ["true", "Wait for more as it grows"],
        ],
      },
    ],
  },
  kafka: {
    title: "Kafka",
    options: [
      brokers,
      topic,
      {
        name: "format",
        label: "Format",
        choices: [...formats, ["debezium-json", "Debezium JSON"], ["debezium-avro", "Debezium Avro"]],
      },
      registry,
      {
        name: "start",
        label: "Start at",
        choices: [
          ["", "The earliest message"],
          ["latest", "New messages"],
        ],
      },
      {
        name: "bounded",
        label: "At the end of the topic",
        choices: [
          ["", "Wait for more"],
          ["true", "Stop"],
        ],
      },
    ],
  },
  postgres,
  sqlite,
  redis: {
    title: "Redis",
    needsColumns: true,
    options: [
      { name: "url", isAddress: true, label: "URL", placeholder: "redis://host:6379" },
      { name: "key", label: "Key, with columns in braces", placeholder: "customer:{id}" },
      {
        name: "format",
        label: "Values",
        choices: [
          ["", "JSON strings"],
          ["hash", "Hashes"],
        ],
      },
    ],
  },
  http: {
    title: "HTTP",
    needsColumns: true,
    options: [
      {
        name: "url",
        isAddress: true,
        label: "URL, with columns in braces",
        placeholder: "https://example.com/customers/{id}",
      },
    ],
  },
};

export const destinationConnectors: Record<string, Connector> = {
  file: {
    title: "File",
    options: [{ name: "path", label: "Path in the workspace", placeholder: "Ending in .csv, .jsonl or .parquet" }],
  },
  kafka: { title: "Kafka", options: [brokers, topic, { name: "format", label: "Format", choices: formats }, registry] },
  postgres,
  sqlite,
};

export function connectorOf(options: Options): string {
  return options.connector?.toString() ?? "file";
}
