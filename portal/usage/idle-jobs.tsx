import type { Report } from '../../ce-server/rest/schemas.js';
import { amount, counted, percent, personOf } from '../format.js';
import { jobLink } from '../route.js';
import { Card, Empty } from '../ui/layout.js';
import { Table } from '../ui/table.js';
import { CsvLink } from './hours.js';
import type { Period } from './period.js';

/** The API's limit. */
const MAX_IDLE_JOBS = 10_000;

export function IdleJobs({ report: { idle, total }, period }: { report: Report; period: Period }) {
  const query = { ...period, format: 'idle-csv', idle: MAX_IDLE_JOBS };
  return (
    <Card
      title="Idle jobs"
      note={total.idleJobs > 0 && `${counted(total.idleJobs, 'job')} kept GPUs busy for under 5% of the time`}
      actions={idle.length > 0 && <CsvLink name="idle jobs" query={query} />}
    >
      {idle.length === 0 ? (
        <Empty title="No idle jobs">
          A job is listed here if its GPUs were busy for under 5% of the time.
        </Empty>
      ) : (
        <Table
          label="The jobs that wasted most"
          rows={idle}
          columns={[
            { head: 'Job', class: 'tight', cell: ({ jobId }) => <a href={jobLink(jobId)}>{jobId}</a> },
            { head: 'User', class: 'extra', cell: ({ user }) => <span title={user}>{personOf(user)}</span> },
            { head: 'Idle hours', class: 'number', cell: (job) => amount(job.gpuIdleHours) },
            { head: 'Efficiency', class: 'number', cell: (job) => percent(job.gpuEfficiency) },
          ]}
        />
      )}
    </Card>
  );
}
