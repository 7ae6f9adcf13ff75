import { z } from 'zod';
import { jobEvent, jobStatus } from './schemas.js';

export const jobDetails = jobStatus.extend({
  jdl: z.string().describe('As it was submitted'),
  asked: z
    .object({
      nodes: z.int(),
      cpus: z.int().describe('In all'),
      gpus: z.int().describe('On each node'),
      gpuModel: z.string().nullable(),
      wallSeconds: z.number().nullable(),
    })
    .describe("With the queue's defaults. The parent of a workflow asks for nothing"),
  gridJobId: z.string().nullable().describe("A broker's name for the job"),
  delegationId: z.string().nullable(),
  proxyExpiresAt: z.iso.datetime().nullable().describe('Null if the job has no delegation, or no longer'),
  account: z.string(),
  node: z.string().nullable().describe('Its first, once the batch system has told of its end'),
  folder: z.string().nullable().describe('For administrators'),
  lease: z.object({ id: z.string(), expiresAt: z.iso.datetime() }).nullable(),
  sandboxes: z
    .object({ input: z.string(), output: z.string() })
    .describe('URIs: gsiftp where the site has GridFTP, else https'),
  events: z.array(jobEvent).describe('Oldest first'),
  commands: z.array(z.object({ name: z.string(), at: z.iso.datetime() })).describe("Under CREAM's names"),
});

export const serviceInfo = z.object({
  version: z.string(),
  startedAt: z.iso.datetime(),
  batchSystem: z.string(),
  ceIds: z.array(z.string()).describe('One for each queue'),
  problem: z.string().nullable().describe('Why the batch system cannot be read'),
});

export type JobDetails = z.infer<typeof jobDetails>;
export type ServiceInfo = z.infer<typeof serviceInfo>;
