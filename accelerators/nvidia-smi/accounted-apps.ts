import { CremaError } from '../../base/errors.js';
import { firstOf, MAX_PROBLEMS, type Problem, Unreadable } from '../reading.js';
import {
  type AccountedProcess,
  COLUMN_NAMES,
  columnOf,
  type Layout,
  readRow,
  unitOf,
} from './accounted-columns.js';
import { type Heading, headingOf, quoted } from './csv.js';
import { linesOf } from './lines.js';
import { describeOtherOutput } from './other-output.js';
import { type Query, readTable } from './table.js';

const COMMAND = 'nvidia-smi --query-accounted-apps=pid,gpu_uuid,gpu_name,gpu_utilization,time --format=csv';

/**
 * Reads the CSV of `nvidia-smi --query-accounted-apps`. `fields` names the columns of rows that have
 * no header above them. A line that cannot be read is a problem and the others are kept; input that
 * is something else altogether throws.
 */
export function parseAccountedApps(
  source: string | Uint8Array,
  { fields, file = 'input' }: { fields?: string[]; file?: string } = {},
): { rows: AccountedProcess[]; problems: Problem[] } {
  const firstLayout = fields && layoutOfFields(fields);
  const lines = linesOf(source, file);
  const { rows, problems, hasHeader } = readTable(lines, QUERY, firstLayout);
  const refusal = (cause: string) =>
    new CremaError('invalid-input', `${file}: ${cause}. Accounting data comes from: ${COMMAND}`);

  // With noheader, a query that finds no process prints nothing.
  const isEmptyAnswer = fields !== undefined && problems.length === 0;
  if (!hasHeader && rows.length === 0 && !isEmptyAnswer) {
    throw refusal(describeOtherOutput(lines) ?? describeUnread(problems[0], fields));
  }
  if (problems.length > MAX_PROBLEMS) {
    throw refusal(`more than ${MAX_PROBLEMS} lines cannot be read${firstOf(problems[0])}`);
  }
  return { rows, problems };
}

const QUERY: Query<Layout, AccountedProcess> = {
  knows: (heading) => columnOf(heading) !== undefined,
  layoutOf: layoutOfHeader,
  readRow,
};

function layoutOfHeader(headings: readonly Heading[], report: (message: string) => void): Layout {
  const layout = headings.map(columnOf);
  const foreign = headings.filter((heading) => heading.name && !columnOf(heading)).map(({ name }) => name);
  const isAccounting = foreign.length === 0 || layout.some((column) => column && unitOf(column));
  if (!isAccounting) throw new Unreadable(`--query-accounted-apps has no ${quoted(foreign.join(', '))}`);
  for (const heading of headings) {
    const column = columnOf(heading);
    const unit = column && unitOf(column);
    if (unit && heading.unit && heading.unit.toLowerCase() !== unit.toLowerCase()) {
      throw new Unreadable(`${column} is in ${quoted(heading.unit)}, but nvidia-smi gives it in ${unit}`);
    }
  }
  if (foreign.length > 0) report(`ignored unknown columns: ${quoted(foreign.join(', '))}`);
  return layout;
}

function layoutOfFields(fields: readonly string[]): Layout {
  return fields.map((field) => {
    const column = columnOf(headingOf(field));
    if (column) return column;
    throw new CremaError(
      'invalid-input',
      `--fields: ${quoted(field)} is not a field of --query-accounted-apps; it has ${COLUMN_NAMES.join(', ')}`,
    );
  });
}

function describeUnread(first: Problem | undefined, fields: readonly string[] | undefined): string {
  if (!first) return 'is empty';
  if (fields) return `no line fits --fields ${fields.join(',')}${firstOf(first)}`;
  return `has no usable header${firstOf(first)}; for output made with noheader, name the columns with --fields`;
}
