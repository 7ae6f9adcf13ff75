import { z } from 'zod';
import { seconds } from '../../base/settings.js';
import { MAX_NODES } from '../../jdl/workflow/workflow.js';

export const workflowsSchema = z
  .strictObject({
    compound: z
      .boolean()
      .default(false)
      .describe('Take [parametric jobs, collections and DAGs](workflows.md)'),
    maxNodes: z.int().positive().max(MAX_NODES).default(20_000).describe('Most nodes of one compound job'),
    schedules: z.boolean().default(false).describe('Take jobs with a [`Schedule`](workflows.md#schedules)'),
    minIntervalSeconds: seconds.default(60).describe('The least time between two runs of a schedule'),
  })
  .prefault({});

export type WorkflowSettings = z.infer<typeof workflowsSchema>;
