import { Chart } from '../ui/chart.js';
import { Disclosure } from '../ui/disclosure.js';
import { Card } from '../ui/layout.js';
import { Table } from '../ui/table.js';
import { CsvLink, FIGURES, PARTS, type Row } from './hours.js';
import type { Period } from './period.js';

const SHORT = new Intl.DateTimeFormat(undefined, { month: 'short', timeZone: 'UTC' });
const LONG = new Intl.DateTimeFormat(undefined, { month: 'long', year: 'numeric', timeZone: 'UTC' });

/** Months since January 1970. */
const numberOf = ({ month }: Row) => (Number(month?.slice(0, 4)) - 1970) * 12 + Number(month?.slice(5)) - 1;
const dateOf = (month: number) => Date.UTC(1970, month);
const tick = (month: number) => (month % 12 === 0 ? String(1970 + month / 12) : SHORT.format(dateOf(month)));
const name = (month: number) => LONG.format(dateOf(month));

export function Months({ rows, period }: { rows: readonly Row[]; period: Period }) {
  const byMonth = new Map(rows.map((row) => [numberOf(row), row]));
  const [first, last] = [Math.min(...byMonth.keys()), Math.max(...byMonth.keys())];
  const x = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  const series = PARTS.map((part) => ({
    ...part,
    values: x.map((month) => byMonth.get(month)).map((row) => (row ? part.of(row) : 0)),
  }));
  return (
    <Card
      title="By month"
      note="Each bar is the GPU hours allocated"
      actions={<CsvLink name="by month" query={{ ...period, by: 'month' }} />}
    >
      <Chart title="GPU hours" kind="bars" {...{ x, series, tick, name }} />
      <Disclosure label="Show as a table">
        <Table
          label="GPU hours by month"
          rows={rows}
          columns={[{ head: 'Month', cell: (row) => name(numberOf(row)) }, ...FIGURES]}
        />
      </Disclosure>
    </Card>
  );
}
