import { join } from 'node:path';
import { MiB } from '../base/units.js';
import { imaginaryOffer } from '../blah/placement/any-site.js';
import type { HookJob } from '../blah/site.js';
import type { BatchType } from '../blah/types.js';
import type { ParsedJdl } from '../jdl/index.js';
import { termsOf } from '../jdl/requirements.js';
import { type BatchSystem, openBatchSystem } from './batch-system.js';
import { type Config, configSchema } from './config/schema.js';
import type { Feature } from './features/feature.js';
import { enablingAll, siteFeatures } from './features/features.js';
import { admit, uploadsOf } from './jobs/admission.js';
import { readEnvironments } from './jobs/runtime-environments.js';

export type PlacedJob = Pick<ReturnType<typeof admit>, 'spec' | 'queue' | 'resources'>;

export interface ScriptParts extends Pick<BatchSystem, 'adapter' | 'siteControl'> {
  readonly features: Feature;
}

/** The batch script of a job, at a configured site or at one that offers whatever is asked. It holds no secret. */
export async function previewScript(
  parsed: ParsedJdl,
  queueName: string | undefined,
  site: Config | BatchType,
  warn: (message: string) => void,
): Promise<string> {
  const { spec } = parsed;
  const config =
    typeof site === 'string'
      ? {
          ...configSchema.parse({ site: { name: 'ANY' }, lrms: { type: site }, ...enablingAll(spec) }),
          sandboxDir: '/SANDBOX-DIR',
        }
      : site;
  const batch = await openBatchSystem(config, warn);
  const { adapter, cluster } = batch;
  const features = siteFeatures(config, batch);
  if (config === site) await cluster.refresh();
  if (spec.modules ?? spec.condaEnvironment) await features.installed.refresh();

  const offers =
    config === site ? cluster.offers : [imaginaryOffer(queueName ?? spec.queue ?? '', spec.resources)];
  const target = { queue: queueName, batchSystem: config.lrms.type, hasProxy: true };
  const asked = termsOf(spec.ceRequirements).flatMap(({ means }) => means?.software ?? []);
  const named = (spec.runtimeEnvironments ?? []).map(({ name }) => name);
  const { runtimeEnvironments } = config.site;
  const vo = spec.virtualOrganisation;
  const { warnings, ...placed } = admit(
    parsed,
    { ...target, vo },
    {
      batchSystem: config.lrms.type,
      offers,
      capabilities: adapter.capabilities,
      software: config === site ? config.site.software : [...asked, ...named],
      runtimeEnvironments,
      features,
      hasHook: config.lrms.hook !== undefined,
    },
  );
  warnings.forEach((warning) => warn(warning));
  return scriptOf({ ...batch, features }, config, placed, { vo });
}

/** With placeholders for what only a stored job has. The site's hook runs as the user's account, if there is one. */
export async function scriptOf(
  { adapter, siteControl, features }: ScriptParts,
  config: Config,
  { spec, queue, resources }: PlacedJob,
  user: Pick<HookJob, 'account' | 'dn' | 'vo' | 'fqan'>,
): Promise<string> {
  const folder = join(config.sandboxDir, user.account ?? 'ACCOUNT', 'JOB');
  return adapter.script({
    tag: 'crema_preview',
    queue: queue || undefined,
    resources,
    site: await siteControl.additionsFor({
      ...user,
      id: 'JOB',
      name: spec.name,
      attempt: 1,
      queue,
      resources,
      ceRequirements: spec.ceRequirements,
    }),
    ...features.provide({ spec, resources, vo: user.vo }),
    environments: await readEnvironments(spec, config.site.runtimeEnvironments),
    staging: config.lrms.sharedFileSystem ? undefined : { secret: 'SECRET' },
    caFolder: config.trust.certificates,
    scratchDir: config.lrms.scratchDir,
    checkpointSeconds: config.lrms.checkpointSeconds,
    retry: spec.retries === undefined ? undefined : {},
    folder: join(folder, 'attempt-1'),
    inputFolder: join(folder, 'in'),
    inputs: uploadsOf(spec),
    outputQuotaBytes: config.sandbox.quotaMiB * MiB,
    job: spec,
  });
}
