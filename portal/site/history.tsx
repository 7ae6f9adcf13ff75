import type { HistoryRange, SiteHistory } from '../../ce-server/rest/schemas.js';
import { useResource } from '../api/use-resource.js';
import { amount } from '../format.js';
import { Chart, type Series } from '../ui/chart.js';
import { Choice } from '../ui/choice.js';
import { Disclosure } from '../ui/disclosure.js';
import { Loaded } from '../ui/feedback.js';
import { setFilter } from '../ui/filters.js';
import { Card, Empty } from '../ui/layout.js';
import { Table } from '../ui/table.js';

const formatted = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (seconds: number) => format.format(seconds * 1000);
};
const name = formatted({ dateStyle: 'medium', timeStyle: 'short' });
const [clock, day] = [formatted({ timeStyle: 'short' }), formatted({ day: 'numeric', month: 'short' })];
const tick = (seconds: number) =>
  (new Date(seconds * 1000).toTimeString().startsWith('00:00') ? day : clock)(seconds);

const RANGES: readonly { value: HistoryRange; label: string }[] = [
  { value: 'hour', label: 'Hour' },
  { value: 'day', label: 'Day' },
  { value: 'week', label: 'Week' },
  { value: 'month', label: 'Month' },
  { value: 'year', label: 'Year' },
];

const MIN_POINTS = 6;

/** A young CE has no figures for most of a range. */
function sinceFirst({ stepSeconds, ...columns }: SiteHistory): SiteHistory {
  const first = columns.running.findIndex((value) => value !== null);
  const from = Math.max(0, Math.min(first, columns.times.length - MIN_POINTS));
  const cut = Object.entries(columns).map(([key, values]) => [key, values.slice(from)]);
  return { stepSeconds, ...(Object.fromEntries(cut) as typeof columns) };
}

function Charts({ history }: { history: SiteHistory }) {
  const { times: x } = history;
  const known = [...x.keys()].filter((at) => history.running[at] !== null).reverse();
  if (known.length === 0)
    return <Empty title="No history yet">The CE notes the queue down as time passes.</Empty>;
  const charts: Record<string, Series[]> = {
    Jobs: [
      { label: 'running', tone: 'busy', values: history.running },
      { label: 'waiting', tone: 'wait', values: history.waiting },
    ],
    GPUs: [
      { label: 'used', tone: 'busy', values: history.gpusUsed },
      { label: 'free', tone: 'good', values: history.gpusFree },
      { label: 'down', tone: 'bad', values: history.gpusDown },
    ],
  };
  const columns = Object.entries(charts).flatMap(([title, series]) =>
    series.map(({ label, values }) => ({
      head: `${title} ${label}`,
      class: 'number',
      cell: (at: number) => amount(values[at] ?? undefined),
    })),
  );
  return (
    <>
      <div class="columns">
        {Object.entries(charts).map(([title, series]) => (
          <Chart
            key={title}
            title={title}
            kind={title === 'GPUs' ? 'areas' : 'lines'}
            {...{ x, series, tick, name }}
          />
        ))}
      </div>
      <Disclosure label="Show as a table">
        <Table
          label="The queue over time"
          rows={known}
          first={12}
          columns={[{ head: 'Time', class: 'tight', cell: (at) => name(x[at] ?? 0) }, ...columns]}
        />
      </Disclosure>
    </>
  );
}

export function History({ query }: { query: URLSearchParams }) {
  const [range, queue] = [query.get('range') ?? 'day', query.get('queue')];
  const history = useResource<SiteHistory>('/site/history', { range, queue }, 30_000);
  return (
    <Card
      title={`${queue ? `Queue ${queue}` : 'The queue'} over time`}
      actions={
        <Choice
          label="Range"
          options={RANGES}
          value={range}
          onChange={(value) => setFilter('range', value)}
        />
      }
    >
      <Loaded of={history}>{(data) => <Charts history={sinceFirst(data)} />}</Loaded>
    </Card>
  );
}
