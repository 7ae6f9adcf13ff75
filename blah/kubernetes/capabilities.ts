import { type Capabilities, THROUGH_MODELS } from '../capabilities.js';
import { Misfit } from '../placement/offer.js';
import { DIRECTIVE } from './directives.js';
import { mountProblem } from './mounts.js';
import type { KubernetesOptions } from './options.js';

export function capabilitiesOf(
  options: Pick<KubernetesOptions, 'micResource' | 'volumeClaims'>,
): Capabilities {
  const { micResource } = options;
  return {
    attributes: {
      GPUNumber: { how: '`limits: { nvidia.com/gpu: 2 }`' },
      GPUModel: { how: '`nodeSelector: { nvidia.com/gpu.product: Tesla-K20m }`' },
      GPUMode: { how: 'Kubernetes sets no mode', only: '`default`' },
      GPUMemory: THROUGH_MODELS,
      GPUMinCapability: THROUGH_MODELS,
      MICNumber:
        micResource === undefined
          ? { refused: 'the site has set no lrms.micResource' }
          : { how: `A limit of \`${micResource}\`` },
      CPUNumber: { how: '`cpu`, as request and limit', only: 'as many as one node has' },
      SMPGranularity: { how: '`cpu`', only: 'if that makes one node' },
      HostNumber: { how: 'One pod', only: '1' },
      WholeNodes: { how: "All that the smallest fitting node has, and anti-affinity to Crema's other pods" },
      MaxMemory: { how: '`memory`, as request and limit' },
      MaxWallTime: { how: "The wrapper's timer, and `activeDeadlineSeconds` with `lrms.startSeconds` added" },
    },
    gpuModes: ['default'],
    features: {
      containers: 'native',
      mountProblem: (source) => mountProblem(source, options),
      refused: {
        software: "a pod has only its image's software; name one that has it in ContainerImage",
        mpi: 'a job is one pod; ask for CPUNumber, and run mpirun from a ContainerImage that has it',
      },
    },
    programs: [],
    siteDirective: { prefix: '', pattern: DIRECTIVE },
    misfit({ nodes, cpusPerNode }) {
      if (nodes === 1) return undefined;
      const has = 'runs a job on one node only';
      return cpusPerNode === undefined
        ? new Misfit('HostNumber', nodes, has)
        : new Misfit('SMPGranularity', cpusPerNode, has);
    },
  };
}
