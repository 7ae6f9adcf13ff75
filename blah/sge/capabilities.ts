import { type Capabilities, THROUGH_MODELS } from '../capabilities.js';
import { Misfit } from '../placement/offer.js';
import type { Cell } from './cell.js';
import type { SgeOptions } from './options.js';
import { requestFor } from './request.js';

/** @param latestCell Gives what the last inventory found, if there has been one. */
export function sgeCapabilities(options: SgeOptions, latestCell?: () => Cell | undefined): Capabilities {
  const { gpu, gpuModel, mic, memory, exclusive } = options.complexes;
  const severalNodes = 'On several nodes, only with `WholeNodes`';
  const fixedRule = '`-pe`, with an `allocation_rule` of the CPUs on each node';
  return {
    attributes: {
      GPUNumber: { how: `\`-l ${gpu}=2\`. ${severalNodes}` },
      GPUModel: { how: `\`-l ${gpuModel}=k20m\`, or the model's own consumable` },
      GPUMode: { how: 'Grid Engine sets no mode', only: '`default`' },
      GPUMemory: THROUGH_MODELS,
      GPUMinCapability: THROUGH_MODELS,
      MICNumber: { how: `\`-l ${mic}=1\`. ${severalNodes}` },
      CPUNumber: { how: '`-pe`, with `$pe_slots` on one node, and `$fill_up` or `$round_robin` on more' },
      SMPGranularity: { how: `${fixedRule}. The CPUs are rounded up to a multiple of it` },
      HostNumber: { how: fixedRule },
      WholeNodes: { how: `\`-l ${exclusive}=true\`, and all of the node's slots` },
      MaxMemory: { how: `\`-l ${memory}\`` },
      MaxWallTime: { how: '`-l h_rt`' },
    },
    gpuModes: ['default'],
    features: { claimsDevices: true },
    programs: ['qsub', 'qstat', 'qdel', 'qhold', 'qrls', 'qmod', 'qconf'],
    siteDirective: { prefix: '#$ ', pattern: /^#\$\s/ },
    misfit(resources, queue) {
      const request = requestFor(resources, queue, options, latestCell?.());
      return request instanceof Misfit ? request : undefined;
    },
  };
}
