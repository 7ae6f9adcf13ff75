import type { Report } from '../../ce-server/rest/schemas.js';
import { useResource } from '../api/use-resource.js';
import { personOf } from '../format.js';
import { Loaded } from '../ui/feedback.js';
import { Card } from '../ui/layout.js';
import { Meter } from '../ui/meter.js';
import { Table } from '../ui/table.js';
import { CsvLink, FIGURES, PARTS, type Row } from './hours.js';
import type { Period } from './period.js';

const GROUPINGS = {
  vo: { head: 'VO', title: 'VO', nameOf: (row: Row) => row.vo ?? 'No VO' },
  model: { head: 'Model', title: 'GPU model', nameOf: (row: Row) => row.model ?? 'No GPU' },
  user: { head: 'User', title: 'user', nameOf: (row: Row) => personOf(row.user ?? '') },
};

/** A table that is its own bar chart, the largest first. */
export function Breakdown({ by, period }: { by: keyof typeof GROUPINGS; period: Period }) {
  const { head, title, nameOf } = GROUPINGS[by];
  const report = useResource<Report>('/usage', { ...period, by, idle: '0' });
  return (
    <Card title={`By ${title}`} actions={<CsvLink name={`by ${title}`} query={{ ...period, by }} />}>
      <Loaded of={report}>
        {({ rows }) => {
          const ranked = rows.toSorted((a, b) => b.gpuAllocatedHours - a.gpuAllocatedHours);
          const cell = (row: Row) => (
            <div class="labelled-bar">
              <span title={row[by] ?? undefined}>{nameOf(row)}</span>
              <Meter
                parts={PARTS.map((part) => ({ ...part, value: part.of(row) }))}
                whole={ranked[0]?.gpuAllocatedHours}
              />
            </div>
          );
          return (
            <Table
              label={`GPU hours by ${title}`}
              rows={ranked}
              first={8}
              columns={[{ head, class: 'bar', cell }, ...FIGURES.slice(1)]}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}
