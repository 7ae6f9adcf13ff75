import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../format.js';
import { Scroller } from './layout.js';

export interface Column<Row> {
  readonly head: string;
  readonly cell: (row: Row) => ComponentChildren;
  /** Any of `number`, `bar`, `tight`, and `extra` for a column that a phone leaves out. */
  readonly class?: string;
}

interface Props<Row> {
  readonly label: string;
  readonly rows: readonly Row[];
  readonly columns: readonly (Column<Row> | false)[];
  /** Keeps the focus on its row while others come and go. */
  readonly keyOf?: (row: Row) => string;
  /** How many rows are shown before more are asked for. */
  readonly first?: number;
}

const MORE_ROWS = 200;

export function Table<Row>({ label, rows, columns, keyOf, first = MORE_ROWS }: Props<Row>) {
  const [limit, setLimit] = useState(first);
  const shown = columns.filter((column) => column !== false);
  const left = rows.length - limit;
  return (
    <div>
      <Scroller label={label}>
        <table>
          <thead>
            <tr>
              {shown.map((column) => (
                <th key={column.head} scope="col" class={column.class}>
                  {column.head}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, limit).map((row, index) => (
              <tr key={keyOf?.(row) ?? index}>
                {shown.map((column) => (
                  <td key={column.head} class={column.class}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {left > 0 && (
        <button class="more" onClick={() => setLimit(limit + MORE_ROWS)}>
          Show {count(Math.min(left, MORE_ROWS))} more{left > MORE_ROWS && ` of ${count(left)}`}
        </button>
      )}
    </div>
  );
}
