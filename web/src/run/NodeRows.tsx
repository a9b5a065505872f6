import { api } from "../api/client";
import { DataTable } from "../ui/DataTable";
import { countOf, formatCount } from "../ui/format";
import { Notice } from "../ui/Notice";
import { useNodeAnswer, type NodeInRun } from "./useNodeAnswer";

export function NodeRows({ subject }: { subject: NodeInRun }) {
  const { value: table, error } = useNodeAnswer(subject, api.rows);
  if (!table) return <Notice tone="error" text={error} />;
  const total = countOf(Math.max(subject.status.rows, table.rows.length), "row");
  const isPart = table.rows.length < subject.status.rows;
  const caption = isPart
    ? `The ${table.are_latest ? "latest" : "first"} ${formatCount(table.rows.length)} of ${total}`
    : total;
  return <DataTable label="Rows" table={table} caption={caption} />;
}
