// Every configuration key, with its default and meaning. docs/configuration.md is generated from this.
import { hostname } from 'node:os';
import { z } from 'zod';
import { count, directives, path, seconds, text, word } from '../../base/settings.js';
import { lrmsSchema } from '../../blah/options.js';
import { cronExpression } from '../cron.js';
import { gridftpSchema } from './gridftp.js';
import { listOf } from './list.js';
import { limitsSchema, queueVosSchema } from './policy.js';
import { portalSchema } from './portal.js';
import { publishSchema } from './publish.js';
import { runtimeEnvironmentsSchema } from './runtime-environments.js';
import { benchmarkSchema } from './benchmark.js';
import { containersSchema } from './containers.js';
import { softwareSchema } from './software.js';
import { metricsSchema } from './metrics.js';
import { mpiSchema } from './mpi.js';
import { workflowsSchema } from './workflows.js';
import { servicesSchema } from './services.js';
import { tokensSchema } from './tokens.js';

const days = z.number().positive().max(36_500);

const address = z.string('must be "HOST:PORT", such as "0.0.0.0:8443"').transform((written, context) => {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(written) ?? [];
  const host = bracketed ?? plain;
  if (host !== undefined && Number(port) >= 1 && Number(port) <= 65_535) return { host, port: Number(port) };
  context.addIssue('must be "HOST:PORT" with a port from 1 to 65535, such as "0.0.0.0:8443"');
  return z.NEVER;
});

/** YAML reads `8.0` as the number 8. */
const oneDecimal = (value: unknown) => (typeof value === 'number' ? value.toFixed(1) : value);

const software = listOf(text, 'must be a list, such as [CUDA-12.4, VO-biomed-CVMFS]').max(10_000);

const dns = z
  .array(z.string().max(1024).startsWith('/', 'must be a DN in slash form: /DC=org/CN=Name'))
  .max(1000)
  .default([]);

const perGpu = (what: string) => ({
  cpusPerGpu: count.optional().describe(`${what} CPUs for each GPU of a job`),
  memoryMiBPerGpu: count.optional().describe(`${what} memory for each GPU of a job`),
});

const queue = z
  .strictObject({
    name: text.describe("The batch system's name for the queue"),
    vos: queueVosSchema.optional(),
    directives: directives.optional().describe('Directives for every job of the queue'),
    software: software.optional().describe("Software tags that this queue has, besides the site's"),
    limits: z
      .strictObject({
        wallSeconds: count.optional().describe('Longest wall time'),
        cpus: count.optional().describe('Most CPUs in a job'),
        gpus: count.optional().describe('Most GPUs in a job, over all of its nodes'),
        memoryMiB: count.optional().describe('Most memory per node'),
        ...perGpu('Most'),
      })
      .optional(),
    defaults: z
      .strictObject({
        wallSeconds: count.optional().describe('Wall time of a job that states none'),
        ...perGpu('Default'),
      })
      .optional(),
  })
  .superRefine(({ limits, defaults }, context) => {
    for (const key of ['wallSeconds', 'cpusPerGpu', 'memoryMiBPerGpu'] as const) {
      if ((defaults?.[key] ?? 0) <= (limits?.[key] ?? Infinity)) continue;
      context.addIssue({ code: 'custom', path: ['defaults', key], message: `is over limits.${key}` });
    }
  });

const accelerator = z.strictObject({
  batchName: text
    .optional()
    .describe("The batch system's name (`k20m`); leave it out for devices that have none"),
  type: z.enum(['GPU', 'MIC', 'FPGA', 'DSP']).default('GPU').describe('The kind of device'),
  name: text.optional().describe('The name to publish'),
  aliases: z.array(text).max(100).optional().describe('Further names that `GPUModel` accepts'),
  vendor: text.optional().describe('Its maker'),
  memoryMiB: count.optional().describe('Memory of one device'),
  capability: z
    .preprocess(oneDecimal, z.string().regex(/^\d{1,2}\.\d$/, 'must be major.minor, such as 8.0'))
    .optional()
    .describe('CUDA compute capability'),
  clockMHz: count.optional().describe('Clock speed'),
});

export const configSchema = z.strictObject({
  site: z.strictObject({
    name: text
      .regex(/^[\w.-]+$/, 'may hold only letters, digits, "_", "." and "-"')
      .describe("The site's name, as in GOCDB"),
    hostname: text
      .regex(/^[a-z\d.-]+$/i, 'must be a host name, with no port')
      .optional()
      .transform((name) => name ?? hostname())
      .describe("The name under which clients and worker nodes reach the CE; by default the machine's"),
    platform: text.default('amd64').describe("The worker nodes' architecture, as published"),
    osFamily: text.default('linux').describe('Their operating system, as published'),
    software: software
      .default([])
      .describe('Software tags that every queue has, published and for `CERequirements`'),
    runtimeEnvironments: runtimeEnvironmentsSchema,
  }),
  stateDir: path.default('/var/lib/crema').describe('The database. Must be on a local disk'),
  sandboxDir: path
    .optional()
    .describe('Job folders, at the same path on every worker node; by default `stateDir/sandboxes`'),
  https: z
    .strictObject({
      listen: address.prefault('0.0.0.0:8443').describe('Where the REST API listens'),
      cert: path
        .default('/etc/grid-security/hostcert.pem')
        .describe('The host certificate; reread when it changes'),
      key: path.default('/etc/grid-security/hostkey.pem').describe('Its key'),
      connections: count.default(4096).describe('Most [open connections](policy.md#under-load)'),
      connectionsPerAddress: count.default(1024).describe('Most from one IP address'),
      headersSeconds: seconds.default(30).describe("Time for a TLS handshake, and for a request's headers"),
      idleSeconds: seconds.default(150).describe('A request that moves no byte for this long is cut off'),
    })
    .prefault({}),
  ldap: z
    .strictObject({
      listen: address.prefault('0.0.0.0:2170').describe('Where LDAP listens'),
      refreshSeconds: seconds.default(10).describe('Time between readings of the inventory'),
      glue: z
        .preprocess(oneDecimal, z.enum(['2.1', '2.0']))
        .default('2.1')
        .describe('`2.1`, or `2.0` for a BDII with the stock schema'),
    })
    .prefault({}),
  trust: z
    .strictObject({
      certificates: path
        .default('/etc/grid-security/certificates')
        .describe('Trusted CAs, with their CRLs and namespaces'),
      vomsdir: path.default('/etc/grid-security/vomsdir').describe('The `.lsc` files of trusted VOs'),
      requireCrl: z.boolean().default(false).describe('Refuse the users of a CA that has no CRL'),
    })
    .prefault({}),
  users: z
    .strictObject({
      gridMapfile: path.default('/etc/grid-security/grid-mapfile').describe('Maps DNs and FQANs to accounts'),
      gridmapdir: path
        .default('/etc/grid-security/gridmapdir')
        .describe('The files and leases of [pool accounts](accounts.md#pool-accounts)'),
      admins: dns.describe("DNs that see and control everybody's jobs"),
      usageReaders: dns.describe(
        "DNs of accounting portals, which read everybody's usage and can do nothing else",
      ),
      banFile: path.optional().describe('The [ban list](security.md#bans); reread when it changes'),
      limitedProxies: z
        .enum(['allow', 'read', 'refuse'])
        .default('read')
        .describe('What a limited proxy may do: `allow` (all), `read` or `refuse` (nothing)'),
      workerIdleSeconds: seconds
        .default(60)
        .describe("An account's worker ends after this time without work"),
      maxWorkers: count.default(64).describe('Most [account workers](accounts.md#workers) at once'),
    })
    .prefault({}),
  tokens: tokensSchema,
  lrms: lrmsSchema,
  queues: listOf(
    z.preprocess((entry) => (typeof entry === 'string' ? { name: entry } : entry), queue),
    'must be a list, such as [gpu, { name: long, limits: { gpus: 2 } }]',
  )
    .min(1)
    .max(1000)
    .refine((queues) => new Set(queues.map(({ name }) => name)).size === queues.length, 'names a queue twice')
    .optional(),
  limits: limitsSchema,
  accelerators: z.array(accelerator).max(1000).default([]),
  containers: containersSchema,
  software: softwareSchema,
  mpi: mpiSchema,
  workflows: workflowsSchema,
  services: servicesSchema,
  portal: portalSchema,
  cloud: z
    .strictObject({
      flavours: path
        .optional()
        .describe("OpenStack's flavour list as JSON, to publish its GPUs; reread when it changes"),
      projects: z
        .array(
          z.strictObject({
            id: text.describe("An OpenStack project's id"),
            vo: text.describe('The VO, or FQAN, of its [cloud records](cloud-accounting.md)'),
          }),
        )
        .max(10_000)
        .default([]),
    })
    .optional(),
  sandbox: z
    .strictObject({
      quotaMiB: count.default(20_480).describe('Largest input sandbox of a job, and largest output sandbox'),
      reserveMiB: z
        .int()
        .nonnegative()
        .default(200)
        .describe('With less space free, submissions and uploads are refused'),
    })
    .prefault({}),
  gridftp: gridftpSchema.optional(),
  retention: z
    .strictObject({
      schedule: cronExpression.default('*/10 * * * *').describe('When to purge, as a cron expression'),
      jobDays: days.default(14).describe('How long a job and its files are kept after it ends'),
      unstartedDays: days.default(2).describe('How long a job that was never started is kept'),
      usageDays: days.default(1100).describe('How long usage records are kept'),
      historyDays: days.default(366).describe("How long the portal's samples of the queues are kept"),
      auditDays: days.default(400).describe('How long the [audit log](policy.md#the-audit-log) is kept'),
    })
    .prefault({}),
  accounting: z
    .strictObject({
      benchmark: benchmarkSchema.optional(),
      defaultVo: word.optional().describe('The VO in the records of jobs that have no VOMS attributes'),
      epilogDir: path
        .optional()
        .describe("Where the nodes' epilog leaves [GPU use](gpu-use.md#the-sites-prolog-and-epilog)"),
      sealDeadlineSeconds: seconds
        .default(600)
        .describe("How long a usage record waits for the batch system's figures"),
      blahLog: path.optional().describe("Writes BLAH's accounting log, to this path with `-YYYYMMDD` added"),
      publish: publishSchema.optional(),
    })
    .prefault({}),
  metrics: metricsSchema,
  stopSeconds: seconds
    .default(30)
    .describe('How long a [stop](operation.md#stop-and-restart) waits for requests and submits under way'),
  logLevel: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe('Logs are JSON lines on standard error'),
});

/** With absolute paths. */
export type Config = z.output<typeof configSchema> & { readonly sandboxDir: string };
