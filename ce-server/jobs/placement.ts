import type { Adapter } from '../../blah/adapter.js';
import type { ParsedJdl } from '../../jdl/index.js';
import type { Identity } from '../../security/identity.js';
import type { Addresses } from '../addresses.js';
import type { Cluster } from '../cluster.js';
import type { SiteEnvironment } from '../config/runtime-environments.js';
import type { Feature } from '../features/feature.js';
import { admitFor } from '../policy/queue-access.js';
import type { Target } from './admission.js';

export interface PlacementParts {
  readonly adapter: Adapter;
  readonly cluster: Cluster;
  readonly addresses: Addresses;
  readonly features: Feature;
  readonly nodes: { readonly hook?: string };
  /** The tags that every queue has. */
  readonly software?: readonly string[];
  readonly runtimeEnvironments?: readonly SiteEnvironment[];
}

/** Places a caller's job, or one node of a workflow, at this site as it is now; or refuses it. */
export function place(
  parts: PlacementParts,
  { vo }: Pick<Identity, 'vo'>,
  { spec, locate }: Pick<ParsedJdl, 'spec' | 'locate'>,
  { queue, batchSystem, isFromBrowser }: Target,
  delegationId: string | undefined,
): ReturnType<typeof admitFor> {
  const site = {
    batchSystem: parts.addresses.batchSystem,
    offers: parts.cluster.offers,
    capabilities: parts.adapter.capabilities,
    software: parts.software,
    runtimeEnvironments: parts.runtimeEnvironments,
    features: parts.features,
    hasHook: parts.nodes.hook !== undefined,
  };
  const target = { queue, batchSystem, isFromBrowser, hasProxy: delegationId !== undefined, vo };
  const placed = admitFor(vo, { spec, locate, warnings: [] }, target, site);
  if (spec.virtualOrganisation === undefined || spec.virtualOrganisation === vo) return placed;
  const has = vo === undefined ? 'no VO' : `the VO ${vo}`;
  return {
    ...placed,
    warnings: [...placed.warnings, `VirtualOrganisation is ignored: the proxy decides, and it has ${has}`],
  };
}
