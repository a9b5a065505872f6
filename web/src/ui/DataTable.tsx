import { useState } from "react";
import type { Table } from "../api/answers";
import { IconButton } from "./Button";
import { formatCount } from "./format";

const pageRows = 100;
const longestCell = 500;

export function CellValue({ value }: { value: string | null }) {
  if (value === null) return <span className="null">NULL</span>;
  return value.length > longestCell ? `${value.slice(0, longestCell)}…` : value;
}

export function DataTable({ label, table, caption }: { label: string; table: Table; caption: string }) {
  const [wantedPage, setPage] = useState(0);
  const lastPage = Math.max(Math.ceil(table.rows.length / pageRows) - 1, 0);
  const page = Math.min(wantedPage, lastPage);
  const first = page * pageRows;
  const rows = table.rows.slice(first, first + pageRows);

  return (
    <div className="data-table">
      <div className="scroll" tabIndex={0}>
        <table aria-label={label}>
          <thead>
            <tr>
              {table.columns.map(({ name, type, family }, index) => (
                <th key={index} className={family} title={type}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>
                {row.map((value, column) => (
                  <td
                    key={column}
                    className={table.columns[column]?.family}
                    title={value && value.length > 40 ? value.slice(0, longestCell) : undefined}
                  >
                    <CellValue value={value} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <footer className="row">
        <span className="grow">{caption}</span>
        {lastPage > 0 && (
          <>
            <IconButton icon="left" label="Previous rows" disabled={page === 0} onClick={() => setPage(page - 1)} />
            {formatCount(first + 1)}–{formatCount(first + rows.length)}
            <IconButton icon="right" label="Next rows" disabled={page === lastPage} onClick={() => setPage(page + 1)} />
          </>
        )}
      </footer>
    </div>
  );
}
