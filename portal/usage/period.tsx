import { go, linkWith } from '../route.js';
import { Choice } from '../ui/choice.js';
import { DayFilter } from '../ui/filters.js';

export type Period = Readonly<{ from: string; to: string }>;

function monthsBack(months: number): string {
  const now = new Date();
  return new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - months)).toISOString().slice(0, 10);
}

/** With no `from`, the last twelve months. */
export function periodOf(query: URLSearchParams): Period {
  const from = query.get('from') ?? monthsBack(11);
  return { from: from === 'all' ? '' : from, to: query.get('to') ?? '' };
}

export function PeriodPicker({ period: { from, to } }: { period: Period }) {
  const options = [
    { label: 'This month', value: monthsBack(0) },
    { label: '3 months', value: monthsBack(2) },
    { label: '12 months', value: monthsBack(11) },
    { label: 'All', value: 'all' },
  ];
  return (
    <div class="filters spread">
      <Choice
        label="Period"
        options={options}
        value={to ? '' : from || 'all'}
        onChange={(value) => go(linkWith({ from: value, to: null }))}
      />
      <div class="filters">
        <DayFilter name="from" label="From" value={from} none="all" />
        <DayFilter name="to" label="To" value={to} />
      </div>
    </div>
  );
}
