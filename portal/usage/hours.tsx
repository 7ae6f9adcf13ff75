// GPU hours, as every part of the page shows them.
import type { Report } from '../../ce-server/rest/schemas.js';
import { downloadUrl } from '../api/request.js';
import { amount, count, percent } from '../format.js';
import type { Query } from '../route.js';
import { Icon } from '../ui/icon.js';
import type { Column } from '../ui/table.js';

export type Row = Report['rows'][number];

/** Sums that are equal may differ in their last bits. */
const less = (whole = 0, part = 0) => (whole - part > 1e-6 ? whole - part : 0);

/** The parts of the allocated hours. What nobody measured is not called idle. */
export const PARTS = [
  { label: 'busy', tone: 'busy', of: (row: Row) => row.gpuBusyHours ?? 0 },
  { label: 'idle', tone: 'wait', of: (row: Row) => less(row.gpuMeasuredHours, row.gpuBusyHours) },
  {
    label: 'not measured',
    tone: 'quiet',
    of: (row: Row) => less(row.gpuAllocatedHours, row.gpuMeasuredHours),
  },
] as const;

export const FIGURES: readonly Column<Row>[] = [
  { head: 'Jobs', class: 'number extra', cell: (row) => count(row.jobs) },
  { head: 'Allocated', class: 'number', cell: (row) => amount(row.gpuAllocatedHours) },
  { head: 'Busy', class: 'number', cell: (row) => amount(row.gpuBusyHours) },
  { head: 'Efficiency', class: 'number', cell: (row) => percent(row.gpuEfficiency) },
];

export const CsvLink = ({ name, query }: { name: string; query: Query }) => (
  <a
    class="button"
    href={downloadUrl('/usage', { format: 'csv', ...query })}
    download={`usage-${name.replaceAll(' ', '-').toLowerCase()}.csv`}
    aria-label={`CSV, ${name}`}
  >
    <Icon name="download" /> CSV
  </a>
);
