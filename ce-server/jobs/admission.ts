import { CremaError } from '../../base/errors.js';
import { Refusal } from '../../blah/placement/offer.js';
import { placeWith, type Site } from '../../blah/placement/requirements.js';
import { isNameOf } from '../../blah/types.js';
import { formatDiagnostic, type ParsedJdl } from '../../jdl/index.js';
import { needOfProxy, showUri } from '../../jdl/remote.js';
import { termsOf } from '../../jdl/requirements.js';
import type { JobSpec } from '../../jdl/spec.js';
import { quote } from '../../jdl/text.js';
import type { SiteEnvironment } from '../config/runtime-environments.js';
import type { Feature } from '../features/feature.js';
import { meetEnvironments } from './runtime-environments.js';

/** What valid JDL can ask for and this CE does not do: the attribute, the offending text, and what works. */
const UNSUPPORTED: readonly (readonly [string, (spec: JobSpec) => string | undefined, string])[] = [
  [
    'OutputSandbox',
    ({ outputs }) => outputs.find(({ path }) => path.startsWith('/'))?.path,
    "is outside the job's folder; have the job copy it into its working folder, and name the copy",
  ],
  [
    'PerusalFilesDestURI',
    (spec) => spec.perusal?.destinationUri,
    'is not served by this CE; watch the job with crema logs --follow',
  ],
];

const SMALLEST = { nodes: 1, cpus: 1, wholeNodes: false };

/** The parts of a CE id. As in CREAM, they override the JDL. */
export interface Target {
  readonly queue?: string;
  readonly batchSystem?: string;
  /** A browser has no proxy to delegate, so a job that needs one gets other advice. */
  readonly isFromBrowser?: boolean;
}

/**
 * Places a job at a site, or refuses it at the line that the site cannot meet. The spec that it gives has only the
 * runtime environments that have a script, under the site's names.
 */
export function admit(
  { spec, locate }: ParsedJdl,
  target: Target & { readonly hasProxy: boolean; readonly vo?: string },
  site: Site & {
    readonly batchSystem: string;
    readonly runtimeEnvironments?: readonly SiteEnvironment[];
    readonly features?: Feature;
  },
): ReturnType<typeof placeWith> & { readonly spec: JobSpec } {
  try {
    const batchSystem = target.batchSystem ?? spec.batchSystem ?? site.batchSystem;
    if (!isNameOf(site.batchSystem, batchSystem)) {
      throw new Refusal(
        'BatchSystem',
        `this CE runs ${site.batchSystem}, not ${JSON.stringify(batchSystem)}; its id is HOST:PORT/cream-${site.batchSystem}-QUEUE`,
      );
    }
    for (const [attribute, find, remedy] of UNSUPPORTED) {
      const text = find(spec);
      if (text !== undefined)
        throw new Refusal(attribute, `${attribute} ${JSON.stringify(text.slice(0, 200))} ${remedy}`);
    }
    if (!target.hasProxy) checkNeedsNoProxy({ spec, locate }, target);
    const { scripted, terms, warnings } = meetEnvironments(spec, site, target.hasProxy);
    // A feature that is off is the cause to name, even of a job that is too large as well.
    site.features?.provide({ spec, resources: SMALLEST, vo: target.vo });
    const placed = placeWith(
      [...termsOf(spec.ceRequirements), ...terms],
      spec.resources,
      target.queue ?? spec.queue,
      site,
    );
    site.features?.provide({ spec, resources: placed.resources, vo: target.vo });
    return {
      queue: placed.queue,
      resources: placed.resources,
      warnings: [...warnings, ...placed.warnings],
      spec: spec.runtimeEnvironments ? { ...spec, runtimeEnvironments: scripted } : spec,
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const isOverridden =
      { QueueName: target.queue, BatchSystem: target.batchSystem }[error.attribute] !== undefined;
    const position = isOverridden ? undefined : locate(error.attribute, error.offset);
    throw new CremaError(
      error.code,
      position ? formatDiagnostic({ ...position, message: error.message }) : error.message,
    );
  }
}

function checkNeedsNoProxy({ spec, locate }: Omit<ParsedJdl, 'warnings'>, { isFromBrowser }: Target): void {
  const need = needOfProxy(spec);
  if (!need) return;
  // ADL and xRSL have none of the attributes below.
  if (!locate('InputSandbox') && !locate('OutputSandbox')) {
    const remedy = 'delegate one, and name it as the DelegationID';
    throw new CremaError(
      'unsatisfiable',
      `${quote(showUri(need.uri))} is remote and needs a proxy, which this job lacks; ${remedy}`,
    );
  }
  const destination = locate('OutputSandboxDestURI') ? 'OutputSandboxDestURI' : 'OutputSandboxBaseDestURI';
  const [attribute, instead] = need.isOutput
    ? [destination, 'write "gsiftp://localhost" to keep the output on the CE']
    : ['InputSandbox', 'upload the file'];
  const how = isFromBrowser
    ? 'with crema submit, since a browser has none to give'
    : 'without --no-delegation (in the API, with a delegationId)';
  throw new Refusal(
    attribute,
    `${attribute} ${quote(showUri(need.uri))} is remote and needs a proxy, which this job lacks; submit it ${how}, or ${instead}`,
  );
}

/** Names or patterns. The node fetches the other inputs itself. */
export const uploadsOf = ({ inputs }: JobSpec): string[] =>
  inputs.filter(({ source }) => source === 'upload').map(({ name }) => name);
