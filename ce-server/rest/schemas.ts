// What the REST API takes and gives. These schemas validate requests, and the OpenAPI document is made of them.
import { z } from 'zod';
import { WORKFLOW_KINDS } from '../../jdl/workflow/workflow.js';
import { JOB_STATES } from '../jobs/states.js';

export const MAX_BULK_JOBS = 1000;
const MAX_SEARCH_WORDS = 8;

const name = z.string().min(1).max(255);
const time = z.iso.datetime();
const state = z.enum(JOB_STATES);
export const whole = z.coerce.number().int().nonnegative();
const instant = z
  .union(
    [z.iso.datetime({ offset: true }), z.iso.date()],
    'must be a date (2026-01-31) or a time (2026-01-31T12:00:00Z)',
  )
  .transform(Date.parse);
/** As free as in SOAP, but for the two that a URL's path cannot hold. */
export const delegationId = z
  .string()
  .min(1)
  .max(255)
  .refine((id) => !/\p{Cc}|^\.\.?$/u.test(id), 'must be one line, and not "." or ".."');

export const submission = z.strictObject({
  jdl: z.string().describe('The job, in JDL; at most 1 MiB'),
  queue: name
    .optional()
    .describe("Overrides the JDL's QueueName. With neither, the job goes to a queue that fits"),
  batchSystem: name
    .optional()
    .describe("Overrides the JDL's BatchSystem; the job is refused if the CE has another"),
  file: z.string().min(1).max(4096).optional().describe("The JDL's file name, for messages"),
  nodeFiles: z
    .record(z.string(), z.string())
    .optional()
    .describe("The text of each `File` that a workflow's nodes name; at most 4 MiB"),
  delegationId: delegationId.optional().describe('The delegation whose proxy the job gets'),
  autoStart: z.boolean().default(true).describe('Whether a job with nothing to upload starts by itself'),
});

export const bulkSubmission = z.strictObject({ jobs: z.array(submission).min(1).max(MAX_BULK_JOBS) });

export const idempotencyKey = z
  .string()
  .regex(/^[!-~]{1,200}$/, 'must be 1 to 200 printable ASCII characters, with no blanks');

export const failure = z.object({
  error: z.object({ code: z.string().describe('Stable; see docs/api.md'), message: z.string() }),
});

const gpuUse = z.object({
  allocatedSeconds: z.number(),
  measuredSeconds: z
    .number()
    .optional()
    .describe('The part of allocatedSeconds whose busy time was measured'),
  busySeconds: z.number().optional(),
  efficiency: z.number().optional().describe('busySeconds over measuredSeconds, from 0 to 1'),
  peakMemoryMiB: z.number().optional(),
  energyJoules: z.number().optional(),
  isPartial: z.boolean().describe('Whether the measured figures are lower bounds'),
});

const workflow = z.object({
  kind: z.enum(WORKFLOW_KINDS),
  nodes: z
    .object({
      total: z.int(),
      waiting: z.int().describe('For other nodes, or for a limit'),
      active: z.int().describe('Started, and not yet ended'),
      succeeded: z.int().describe('DONE-OK with exit code 0'),
      failed: z.int(),
      cancelled: z.int(),
      notRun: z.int().describe('Because a node before them did not succeed'),
    })
    .describe('How many there are; for a schedule, of its runs so far'),
  maxRunning: z.int().nullable(),
  schedule: z
    .object({
      cron: z.string(),
      nextRunAt: time.nullable().describe('Null once the schedule is over'),
      missedRuns: z.int().describe("The job's history gives their causes"),
    })
    .nullable(),
});

export const jobStatus = z.object({
  id: z.string(),
  url: z.string(),
  state,
  exitCode: z.int().nullable().describe("The payload's, once it has ended"),
  reason: z.string().nullable().describe('Why the job waits, or how it failed'),
  name: z.string().nullable(),
  queue: z.string(),
  batchId: z.string().nullable(),
  dn: z.string(),
  vo: z.string().nullable(),
  createdAt: time,
  updatedAt: time,
  endedAt: time.nullable(),
  purgeAt: time.nullable().describe('When the job and its files will go; null while it is under way'),
  gpuUse: gpuUse.nullable().describe('Once a job that held GPUs has ended. What was not measured is absent'),
  warnings: z.array(z.string()).readonly(),
  parent: z.string().nullable().describe('For a node of a workflow, the id of its parent'),
  workflow: workflow.nullable().describe('For the parent of a compound or scheduled job'),
});

export const submitted = jobStatus.extend({
  uploads: z.array(z.string()).describe('Names or patterns to upload before the job can be started'),
});

export const bulkResult = z.object({
  jobs: z.array(z.union([submitted, failure])).describe('In the order of the request'),
});

export const listQuery = z.strictObject({
  state: z
    .string()
    .transform((text) => text.toUpperCase().split(','))
    .pipe(z.array(state))
    .optional()
    .describe('States, separated by commas'),
  q: z
    .string()
    .max(500)
    // A job's URL stands for its id.
    .transform((text) => text.replace(/https:\S+\/(?=CREAM\d)/g, '').match(/[^\s\p{Cc}]+/gu) ?? [])
    .refine((words) => words.length <= MAX_SEARCH_WORDS, `may have ${MAX_SEARCH_WORDS} words`)
    .optional()
    .describe(
      'Words that must all be in the id, name, reason, DN, VO or queue, in any case, or be a batch id',
    ),
  nodes: z.stringbool().default(true).describe('Whether the nodes of workflows are included'),
  queue: name.optional(),
  vo: name.optional(),
  dn: z.string().max(4096).optional().describe("For administrators, who otherwise get everybody's jobs"),
  since: instant.optional().describe('Submitted then or later'),
  until: instant.optional().describe('Submitted before then'),
  limit: whole.min(1).max(1000).default(100),
  cursor: whole.optional().describe('The `next` of the page before'),
});

export const countQuery = listQuery.omit({ state: true, limit: true, cursor: true });
export const jobCounts = z.object({ total: z.int(), states: z.record(state, z.int()) });

export const jobPage = z.object({ jobs: z.array(jobStatus), next: z.string().nullable() });

export const jobEvent = jobStatus
  .pick({ id: true, state: true, exitCode: true, reason: true })
  .extend({ seq: z.int(), at: time });
export const history = z.object({ events: z.array(jobEvent) });

export const eventQuery = z.strictObject({
  job: name.optional().describe('Only this job, from its first event on'),
  after: whole.optional().describe('Resume after this `seq`; the Last-Event-ID header does the same'),
});

export const file = z.object({ name: z.string(), size: z.int() });
export const fileList = z.object({ files: z.array(file) });

export const logQuery = z.strictObject({
  stream: z
    .enum(['stdout', 'stderr', 'batch'])
    .default('stdout')
    .describe('`batch` is what the batch system, prologue and epilogue printed'),
  offset: whole.default(0).describe('Bytes to skip'),
  tail: whole
    .optional()
    .describe(
      'Skip all but so many of the bytes so far. The header Crema-Offset tells how many were skipped',
    ),
  follow: z.stringbool().default(false).describe('Go on until the job ends'),
});

export const delegationStart = z.strictObject({
  id: delegationId.optional().describe('An id in use is renewed'),
});
export const delegationRequest = z.object({
  id: z.string(),
  csr: z.string().describe('A PKCS #10 request, as PEM'),
});
export const delegationEnd = z.strictObject({
  chain: z.string().describe('The signed proxy and its chain, as PEM'),
});
export const delegation = z.object({
  id: z.string(),
  fqans: z.array(z.string()).readonly(),
  expiresAt: time,
});

export type { UsageRecord } from '../../accounting/record.js';
export type { ReportQuery } from '../../accounting/report-terms.js';
export type { Report } from '../../accounting/report.js';
export type { Reach, RecordPage } from '../answers.js';
export type {
  Ban,
  Health,
  HealthDetails,
  JobStory,
  OutboxStatus,
  PublishRun,
  Reload,
} from './admin-schemas.js';
export type { JobDetails, ServiceInfo } from './detail-schemas.js';
export type { Diagnostic, Draft, Example, Verdict } from './draft-schemas.js';
export type { PortalLink, SignIn, Whoami } from './sign-in-schemas.js';
export type { HistoryRange, Site, SiteHistory, SiteNode, SiteQueue } from './site-schemas.js';
export type { JobNode, NodePage } from './workflow-schemas.js';
export type JobState = z.infer<typeof state>;
export type JobStatus = z.infer<typeof jobStatus>;
export type JobEvent = z.infer<typeof jobEvent>;
export type Submission = z.input<typeof submission>;
export type Submitted = z.infer<typeof submitted>;
export type JobCounts = z.infer<typeof jobCounts>;
export type JobPage = z.infer<typeof jobPage>;
export type SandboxFile = z.infer<typeof file>;
export type Delegation = z.infer<typeof delegation>;
export type DelegationRequest = z.infer<typeof delegationRequest>;
