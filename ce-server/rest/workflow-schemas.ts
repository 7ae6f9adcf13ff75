import { z } from 'zod';
import { delegationId, jobStatus, whole } from './schemas.js';

export const nodeQuery = z.strictObject({
  limit: whole.min(1).max(1000).default(100),
  cursor: whole.default(0).describe('The `next` of the page before'),
});

const jobNode = jobStatus
  .pick({ id: true, url: true, state: true, exitCode: true, reason: true, queue: true, endedAt: true })
  .extend({
    name: z.string().describe("Unique in the workflow, and the folder of the node's files in its output"),
    attempts: z.int().describe('How often its present job has been handed to the batch system'),
    after: z
      .array(z.string())
      .describe('The names of the nodes that must succeed first. They are all listed earlier'),
  });

export const nodePage = z.object({ nodes: z.array(jobNode), next: z.string().nullable() });

export const resubmission = z.strictObject({
  failed: z.literal(true).default(true).describe('The nodes that have not succeeded run again'),
  delegationId: delegationId
    .optional()
    .describe('The delegation whose proxy they get; by default the one that they had'),
});

export type JobNode = z.infer<typeof jobNode>;
export type NodePage = z.infer<typeof nodePage>;
