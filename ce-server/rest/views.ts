import { isoOrNull, isoTime } from '../../base/iso-time.js';
import type { WorkflowKind } from '../../jdl/workflow/workflow.js';
import type { Delegation } from '../store/delegations.js';
import type { JobEvent } from '../store/events.js';
import type { Job } from '../store/jobs.js';
import type { Services } from '../services.js';
import type { Summary } from '../workflows/service.js';
import type * as api from './schemas.js';

export function statusView({ addresses, retention, usage, workflows }: Services, job: Job): api.JobStatus {
  const { id, state, exitCode, reason, name, queue, batchId, dn, vo, warnings } = job;
  return {
    id,
    url: addresses.jobUrl(id),
    state,
    exitCode,
    reason,
    name,
    queue,
    batchId,
    dn,
    vo,
    createdAt: isoTime(job.createdAt),
    updatedAt: isoTime(job.updatedAt),
    endedAt: isoOrNull(job.endedAt),
    purgeAt: isoOrNull(retention.purgeTimeOf(job)),
    gpuUse: usage.gpuUseOf(job) ?? null,
    warnings,
    parent: job.parent === null ? null : (workflows.parentOf(job)?.id ?? null),
    workflow: job.kind && workflowView(job.kind, workflows.summaryOf(job)),
  };
}

function workflowView(
  kind: WorkflowKind,
  { nodes, maxRunning, schedule }: Summary,
): api.JobStatus['workflow'] {
  return {
    kind,
    nodes,
    maxRunning: maxRunning ?? null,
    schedule: schedule
      ? { cron: schedule.cron, nextRunAt: isoOrNull(schedule.nextAt), missedRuns: schedule.missed }
      : null,
  };
}

export function submittedView(services: Services, job: Job): api.Submitted {
  return Object.assign(statusView(services, job), { uploads: services.jobs.missingInputs(job) });
}

export const eventView = (event: JobEvent): api.JobEvent => ({ ...event, at: isoTime(event.at) });

export const delegationView = ({ id, fqans, expiresAt }: Delegation): api.Delegation => ({
  id,
  fqans,
  expiresAt: isoTime(expiresAt),
});
