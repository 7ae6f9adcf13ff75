import type { JobDetails } from '../../ce-server/rest/schemas.js';
import { counted, dateTime, duration, personOf } from '../format.js';
import { jobLink } from '../route.js';
import { Facts, Time } from '../ui/figures.js';
import { Card } from '../ui/layout.js';

function askedOf({ asked }: JobDetails): string {
  const { nodes, cpus, gpus, gpuModel, wallSeconds } = asked;
  return [
    nodes > 1 && counted(nodes, 'node'),
    cpus && counted(cpus, 'CPU'),
    gpus && `${gpuModel ? `${gpus} × ${gpuModel}` : counted(gpus, 'GPU')}${nodes > 1 ? ' on each node' : ''}`,
    wallSeconds && duration(wallSeconds),
  ]
    .filter(Boolean)
    .join(', ');
}

export function JobFacts({ job }: { job: JobDetails }) {
  const schedule = job.workflow?.schedule;
  const time = (at?: string | null) => at && <Time at={at} />;
  return (
    <Card title="Details">
      <Facts
        of={{
          Workflow: job.parent && <a href={jobLink(job.parent)}>{job.parent}</a>,
          Schedule: schedule && <code>{schedule.cron}</code>,
          'Next run': time(schedule?.nextRunAt),
          'Missed runs': schedule?.missedRuns,
          'At once': job.workflow?.maxRunning && counted(job.workflow.maxRunning, 'node'),
          Asked: !job.workflow && askedOf(job),
          Queue: job.queue,
          'Batch id': job.batchId,
          Node: job.node,
          User: <span title={job.dn}>{personOf(job.dn)}</span>,
          VO: job.vo,
          Account: job.account,
          'Proxy expires': time(job.proxyExpiresAt),
          'Kept until': job.purgeAt && dateTime(job.purgeAt),
          Folder: job.folder && <small class="path">{job.folder}</small>,
        }}
      />
    </Card>
  );
}
