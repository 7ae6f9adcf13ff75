import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import type { Launch } from '../../blah/launch.js';
import type { BatchOptions } from '../../blah/options.js';
import type { EnvironmentVariable } from '../../jdl/spec.js';
import type { Addresses } from '../addresses.js';
import type { SiteEnvironment } from '../config/runtime-environments.js';
import type { Feature } from '../features/feature.js';
import type { Attempt } from '../store/attempts.js';
import type { Description, Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { attemptPath, type Folders } from './folders.js';
import { readEnvironments } from './runtime-environments.js';

interface LaunchParts {
  readonly store: Store;
  readonly folders: Folders;
  readonly addresses: Addresses;
  readonly features: Feature;
  readonly hostKey: { readonly publicKeyHash: string };
  readonly quotaBytes: number;
  readonly caFolder?: string;
  readonly runtimeEnvironments?: readonly SiteEnvironment[];
  readonly nodes: Pick<BatchOptions, 'sharedFileSystem' | 'scratchDir' | 'checkpointSeconds'>;
}

/** Turns a stored job and attempt into what an adapter takes. */
export class Launches {
  readonly #key: string;

  constructor(private readonly parts: LaunchParts) {
    this.#key = parts.store.meta('attemptKey');
  }

  /** Derived, so that a submit can be repeated with no secret stored beside its attempt. */
  secretOf(tag: string): string {
    return createHmac('sha256', this.#key).update(tag).digest('base64url');
  }

  async of(job: Job, { spec, resources }: Description, attempt: Attempt, isInBurst = false): Promise<Launch> {
    const { store, folders, addresses, hostKey, quotaBytes, caFolder, nodes } = this.parts;
    const url = addresses.jobUrl(job.id);
    const given = {
      CREAM_JOBID: url,
      GRID_JOBID: spec.gridJobId ?? url,
      CE_ID: addresses.ceId(job.queue),
      CREMA_ATTEMPT: String(attempt.number),
    };
    const environment = Object.entries(given).map(([name, value]): EnvironmentVariable => ({
      name,
      kind: 'literal',
      value,
    }));
    return {
      tag: attempt.tag,
      queue: job.queue,
      resources,
      site: attempt.site,
      ...this.parts.features.provide({ spec, resources, vo: job.vo ?? undefined }),
      environments: await readEnvironments(spec, this.parts.runtimeEnvironments),
      folder: join(folders.of(job), attemptPath(attempt)),
      inputFolder: folders.inputsOf(job),
      inputs: [...store.jobs.uploads(job).keys()],
      outputQuotaBytes: quotaBytes,
      ce: { url: addresses.attemptUrl(attempt.tag), publicKeyHash: hostKey.publicKeyHash, isInBurst },
      staging: nodes.sharedFileSystem ? undefined : { secret: this.secretOf(attempt.tag) },
      caFolder,
      scratchDir: nodes.scratchDir,
      checkpointSeconds: nodes.checkpointSeconds,
      retry: spec.retries === undefined ? undefined : { earlier: await this.#earlierOutput(job, attempt) },
      job: { ...spec, environment: [...environment, ...spec.environment] },
    };
  }

  async #earlierOutput(job: Job, { earlier }: Attempt) {
    if (earlier === undefined) return undefined;
    const { folders } = this.parts;
    const path = attemptPath({ number: earlier }, 'output');
    return {
      folder: join(folders.of(job), path),
      names: (await folders.list(job, path)).map(({ name }) => name),
    };
  }
}
