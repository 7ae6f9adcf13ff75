import type { Flavour } from '../../accelerators/flavours.js';
import type { Capabilities } from '../../blah/capabilities.js';
import type { Inventory, WorkerNode } from '../../blah/inventory.js';
import type { FeatureOffer } from '../../blah/placement/features.js';
import type { QueuePolicy } from '../../blah/placement/offer.js';

/** What the configuration says about a CE. */
export interface SiteInfo {
  readonly name: string;
  readonly hostname: string;
  /** Of HTTPS. */
  readonly port: number;
  /** As in `host:port/cream-slurm-gpu`. */
  readonly batchSystem: string;
  /** Crema's. */
  readonly version: string;
  readonly validitySeconds: number;
  /** Of the worker nodes, in GLUE's words: `amd64`, `linux`. */
  readonly platform: string;
  readonly osFamily: string;
  /** 2.1 is CREAM's draft, and the default. */
  readonly glue?: '2.1' | '2.0';
  /** The tags that every queue has. */
  readonly software?: readonly string[];
  /** The runtime environments that ADL and xRSL can ask for. */
  readonly environments?: readonly { readonly name: string; readonly needsGpu: boolean }[];
  readonly policies?: ReadonlyMap<string, QueuePolicy>;
  readonly capabilities?: Pick<Capabilities, 'attributes' | 'gpuModes'>;
  readonly features?: FeatureOffer;
  readonly hasHook?: boolean;
  /** Of one core: `value`, or a node's own where they differ. */
  readonly benchmark?: {
    readonly type: 'HEPscore23' | 'HEPSPEC' | 'Si2k';
    readonly value: number;
    readonly scoreOf?: (node: WorkerNode) => number;
  };
}

/** Who may submit. */
export interface Access {
  readonly vos: readonly string[];
  /** Some people have an account by their own name, with any VO or none. */
  readonly byName: boolean;
}

/** How many of the CE's own jobs are at one stage. `preLrms` ones have not reached the batch system. */
export interface GridJobs {
  readonly queue: string;
  readonly vo?: string;
  readonly stage: 'running' | 'waiting' | 'suspended' | 'preLrms';
  readonly count: number;
}

export interface SiteStatus {
  /** The last one that could be read. */
  readonly inventory?: Inventory;
  /** Set while the batch system cannot be read. */
  readonly problem?: string;
  /** These two are absent if they could not be read. */
  readonly access?: Access;
  readonly gridJobs?: readonly GridJobs[];
  /** Submission is disabled. */
  readonly isDraining?: boolean;
  /** Absent unless the site has a cloud. */
  readonly flavours?: readonly Flavour[];
  /** Milliseconds since the epoch. */
  readonly now: number;
}

/** A site with the IDs that foreign keys refer to. */
export interface Site extends SiteInfo {
  /** `host:port`, as in a URL. */
  readonly address: string;
  readonly idPrefix: string;
  readonly serviceId: string;
  readonly managerId: string;
}
