import type { Report } from '../../ce-server/rest/schemas.js';
import { useResource } from '../api/use-resource.js';
import { amount, count, percent } from '../format.js';
import { Loaded } from '../ui/feedback.js';
import { Stats } from '../ui/figures.js';
import { Empty, Page } from '../ui/layout.js';
import { Breakdown } from './breakdown.js';
import { IdleJobs } from './idle-jobs.js';
import { Months } from './months.js';
import { type Period, periodOf, PeriodPicker } from './period.js';

function Figures({ report, period }: { report: Report; period: Period }) {
  const { total, rows } = report;
  if (rows.length === 0)
    return (
      <div class="card">
        <Empty title="No usage in this period">
          A job counts on the UTC day of its end, once its record is sealed.
        </Empty>
      </div>
    );
  const measured = total.gpuMeasuredHours;
  return (
    <>
      <Stats
        of={[
          ['Hours allocated', amount(total.gpuAllocatedHours), 'GPUs held × wall time'],
          [
            'Hours busy',
            amount(total.gpuBusyHours),
            measured === undefined ? 'not measured here' : `of ${amount(measured)} measured`,
          ],
          ['GPU efficiency', percent(total.gpuEfficiency), 'busy over measured'],
          ['Jobs', count(total.jobs), `${amount(total.cpuHours)} CPU hours`],
        ]}
      />
      <Months rows={rows} period={period} />
      <div class="columns">
        <Breakdown by="vo" period={period} />
        <Breakdown by="model" period={period} />
        <Breakdown by="user" period={period} />
        <IdleJobs report={report} period={period} />
      </div>
    </>
  );
}

export function UsagePage({ query, isAdmin }: { query: URLSearchParams; isAdmin: boolean }) {
  const period = periodOf(query);
  const report = useResource<Report>('/usage', { ...period, by: 'month', idle: 8 });
  return (
    <Page title="Usage" note={`${isAdmin ? "Everybody's" : 'Your'} GPU hours, allocated against busy`}>
      <PeriodPicker period={period} />
      <Loaded of={report}>{(data) => <Figures report={data} period={period} />}</Loaded>
    </Page>
  );
}
