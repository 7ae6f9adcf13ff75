import type { JobStatus } from '../../ce-server/rest/schemas.js';
import { count, percent, personOf } from '../format.js';
import { jobLink } from '../route.js';
import { Time } from '../ui/figures.js';
import { Meter } from '../ui/meter.js';
import { Table } from '../ui/table.js';
import { StateBadge } from './states.js';
import { KINDS, progressOf } from './workflow.js';

const name = (job: JobStatus) => (
  <>
    <a class="title clipped" href={jobLink(job.id)}>
      {job.name || job.id}
    </a>
    <small class="clipped">
      {[job.name && job.id, job.workflow && KINDS[job.workflow.kind]].filter(Boolean).join(' · ')}
    </small>
  </>
);

const detail = ({ workflow, reason, gpuUse }: JobStatus) => {
  if (workflow)
    return (
      <div class="labelled-bar">
        <small>
          {count(workflow.nodes.succeeded)} of {count(workflow.nodes.total)} succeeded
        </small>
        <Meter parts={progressOf(workflow)} />
      </div>
    );
  const efficiency = gpuUse?.efficiency === undefined ? '' : `GPUs ${percent(gpuUse.efficiency)} busy`;
  return (
    <small class="clipped" title={reason ?? undefined}>
      {reason ?? efficiency}
    </small>
  );
};

const user = ({ dn, vo }: JobStatus) => (
  <>
    <span class="clipped" title={dn}>
      {personOf(dn)}
    </span>
    <small class="clipped">{vo}</small>
  </>
);

export const JobTable = ({ jobs, hasUsers }: { jobs: readonly JobStatus[]; hasUsers: boolean }) => (
  <Table
    label="Jobs, newest first"
    rows={jobs}
    keyOf={({ id }) => id}
    columns={[
      { head: 'Job', class: 'elastic', cell: name },
      { head: 'State', class: 'tight', cell: (job) => <StateBadge of={job} /> },
      { head: 'Detail', class: 'elastic extra', cell: detail },
      hasUsers && { head: 'User', class: 'elastic narrow extra', cell: user },
      { head: 'Queue', class: 'tight extra', cell: ({ queue }) => queue },
      { head: 'Submitted', class: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
    ]}
  />
);
