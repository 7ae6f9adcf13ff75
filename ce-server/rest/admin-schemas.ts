// What the administrators' routes take and give.
import { z } from 'zod';
import { jobDetails } from './detail-schemas.js';

const time = z.iso.datetime();

const healthStatus = z
  .enum(['ok', 'degraded', 'failing'])
  .describe('`degraded`: jobs are taken, but something needs an administrator. `failing`: they cannot be');
const checkName = z.enum(['batch', 'disk', 'hostCertificate', 'trust', 'accounting', 'configuration']);

export const health = z.object({
  status: healthStatus.describe('The worst of the checks'),
  version: z.string(),
  checks: z.record(checkName, healthStatus),
});

export const healthDetails = health.extend({
  startedAt: time,
  submissionEnabled: z.boolean().describe('False while the CE is drained'),
  liveJobs: z.int().describe('Those that have not ended; a drained CE is empty at 0'),
  checks: z.array(
    z.object({ name: checkName, status: healthStatus, message: z.string().describe('What was found') }),
  ),
});

export const newBan = z.strictObject({
  name: z.string().min(1).max(8192).describe('A DN, a /VO, an FQAN or ISSUER,SUBJECT; `*` is any text'),
  reason: z.string().max(1024).optional().describe('For administrators only'),
});

export const ban = z.object({
  id: z.int().nullable().describe('Null for a line of `users.banFile`, which is lifted by editing that'),
  name: z.string(),
  reason: z.string().nullable(),
  by: z.string().describe("The administrator, or the ban list's FILE:LINE"),
  at: time.nullable(),
});

export const banList = z.object({ bans: z.array(ban).describe("Newest first, then the file's") });

export const publishRun = z.object({
  at: time,
  records: z.int(),
  messages: z.int(),
  held: z.array(z.string()).readonly().describe('Why records stay in the outbox, and the remedy'),
  warnings: z.array(z.string()).readonly(),
  failures: z.array(z.string()).readonly(),
});

export const outbox = z.object({
  destination: z.string().nullable().describe('A spool or a host; null if the site publishes nothing'),
  records: z.int().describe('Not sent yet, the held ones included'),
  cloudMessages: z.int(),
  oldestAt: time.nullable().describe('When the job of the first record that waits ended'),
  held: z
    .array(z.object({ record: z.string(), job: z.string(), endedAt: time, reason: z.string() }))
    .describe('The first 100 records that are kept back because APEL would reject them'),
  lastRun: publishRun.nullable(),
  lastSuccessAt: time.nullable(),
  lastError: z.string().nullable().describe('Null once a run has succeeded since'),
  nextRunAt: time.nullable(),
});

export const reload = z.object({
  applied: z.array(z.string()).describe('The changed keys that are now in force'),
  needRestart: z.array(z.string()).describe('The changed keys that keep their old values until a restart'),
});

const attempt = z.object({
  number: z.int(),
  tag: z.string().describe('Its name in the batch system, and the id of its usage record'),
  batchId: z.string().nullable(),
  submittedAt: time.nullable().describe('Null once the job is purged'),
  startedAt: time.nullable(),
  endedAt: time.nullable(),
  nodes: z.array(z.string()).readonly(),
  end: z.string().nullable().describe('How the batch system says that it ended'),
  usage: z
    .object({
      record: z.looseObject({}),
      delivery: z
        .enum(['unsealed', 'waiting', 'held', 'sent', 'unpublished'])
        .describe('`unpublished` at a site that sends APEL nothing'),
      reason: z.string().nullable().describe('Why it is held'),
    })
    .nullable(),
});

export const jobStory = z.object({
  id: z.string(),
  job: jobDetails.nullable().describe('Null once it is purged; the audit log and usage records outlast it'),
  fqan: z.string().nullable(),
  attempts: z.array(attempt),
  script: z.string().nullable().describe("The last attempt's, made anew; it holds no secret"),
  audit: z.array(z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]))),
  notes: z.array(z.string()).describe('What is missing from the story, and why'),
});

export type Health = z.infer<typeof health>;
export type HealthDetails = z.infer<typeof healthDetails>;
export type Ban = z.infer<typeof ban>;
export type PublishRun = z.infer<typeof publishRun>;
export type OutboxStatus = z.infer<typeof outbox>;
export type Reload = z.infer<typeof reload>;
export type JobStory = z.infer<typeof jobStory>;
