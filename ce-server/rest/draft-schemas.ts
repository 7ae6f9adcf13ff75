// A job that is being written.
import { z } from 'zod';
import { WORKFLOW_KINDS } from '../../jdl/workflow/workflow.js';
import { submission } from './schemas.js';

export const draft = submission.omit({ autoStart: true }).extend({
  script: z.boolean().default(false).describe("Whether to make the batch script, which runs the site's hook"),
  node: z.string().max(255).optional().describe("Whose script, of a workflow's nodes; by default the first"),
});

const diagnostic = z.object({
  severity: z.enum(['error', 'warning']),
  file: z.string().nullable().describe("The request's `file`, or one of its `nodeFiles`"),
  line: z.int().nullable().describe('From 1; null if it is about no one place'),
  column: z.int().nullable().describe('From 1, in characters'),
  message: z.string(),
});

export const verdict = z.object({
  isValid: z.boolean().describe('Whether this site can run it for the caller'),
  diagnostics: z.array(diagnostic),
  kind: z.enum(WORKFLOW_KINDS).nullable(),
  nodeCount: z.int().nullable(),
  nodeFiles: z.array(z.string()).readonly().describe('The files whose text it needs as `nodeFiles`'),
  queue: z.string().nullable().describe('Where it would go'),
  uploads: z.array(z.string()).describe('Names or patterns that it needs uploaded'),
  script: z.string().nullable().describe('With placeholders for its id, folder and secret'),
});

const example = z.object({
  name: z.string().describe('Its path in examples/, as in gromacs/gromacs.jdl'),
  summary: z.string().describe('Its opening comment'),
  jdl: z.string(),
  files: z
    .array(z.object({ name: z.string(), text: z.string() }))
    .describe('The inputs, and the files of its nodes, that come with it'),
});

export const examples = z.object({ examples: z.array(example) });

export type Draft = z.input<typeof draft>;
export type Diagnostic = z.infer<typeof diagnostic>;
export type Verdict = z.infer<typeof verdict>;
export type Example = z.infer<typeof example>;
