// The section `lrms` of a configuration: the keys that all batch systems have, and each one's own.
import { z } from 'zod';
import { directives, path, seconds, text, word } from '../base/settings.js';
import { HTCONDOR_OPTIONS } from './htcondor/options.js';
import { KUBERNETES_OPTIONS } from './kubernetes/options.js';
import { LOCAL_OPTIONS } from './local/options.js';
import { LSF_OPTIONS } from './lsf/options.js';
import { PBSPRO_OPTIONS } from './pbspro/options.js';
import { SGE_OPTIONS } from './sge/options.js';
import { TORQUE_OPTIONS } from './torque/options.js';
import type { BatchType } from './types.js';

export const COMMON_OPTIONS = z.strictObject({
  pollSeconds: seconds.default(5).describe('Time between status queries'),
  commandTimeoutSeconds: seconds
    .default(30)
    .describe('A batch command, or the hook, is killed after this time'),
  settleSeconds: seconds
    .default(15)
    .describe('How long a submit that failed may still land, before it is repeated'),
  lostAfterSeconds: seconds
    .default(120)
    .describe('How long to wait for a job that has vanished, or for its result file'),
  sharedFileSystem: z
    .boolean()
    .default(true)
    .describe('Whether worker nodes see `sandboxDir`. If not, files travel over HTTPS'),
  scratchDir: path
    .regex(/^(\/|\$[A-Za-z_]\w*(\/|$))/, 'must be an absolute path, or start with a variable such as $TMPDIR')
    .optional()
    .describe("Where one-node jobs work, on their node's own disk: a path, or a variable such as `$TMPDIR`"),
  checkpointSeconds: z
    .int()
    .min(0)
    .max(86_400)
    .default(60)
    .describe('At most this long before its wall time is over, a payload gets TERM'),
  directives: directives.default([]).describe('Directives for every job'),
  accounts: z
    .record(text, word)
    .default({})
    .describe("The batch system's account or project to charge, by VO or FQAN"),
  hook: path.optional().describe('A program that reads a job as JSON and prints more directives'),
});

const section = <Type extends BatchType, Shape extends z.ZodRawShape>(type: Type, own: z.ZodObject<Shape>) =>
  z.strictObject({ type: z.literal(type), ...COMMON_OPTIONS.shape, ...own.shape });

export const lrmsSchema = z.discriminatedUnion('type', [
  section('slurm', z.object({})),
  section('htcondor', HTCONDOR_OPTIONS),
  section('sge', SGE_OPTIONS),
  section('torque', TORQUE_OPTIONS),
  section('pbspro', PBSPRO_OPTIONS),
  section('lsf', LSF_OPTIONS),
  section('kubernetes', KUBERNETES_OPTIONS),
  section('local', LOCAL_OPTIONS),
]);

export type BatchOptions = z.output<typeof lrmsSchema>;
