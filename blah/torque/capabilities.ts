import { type Capabilities, THROUGH_MODELS } from '../capabilities.js';
import type { Resources } from '../launch.js';
import { PBS_COMMON } from '../pbs/directives.js';
import { Misfit } from '../placement/offer.js';
import { cpusOnEach } from './directives.js';
import type { TorqueOptions } from './options.js';

const PBS_SCHED: Capabilities = {
  ...PBS_COMMON,
  attributes: {
    GPUNumber: { how: '`-l nodes=1:gpus=2`' },
    GPUModel: { how: 'A node property: `-l nodes=1:gpus=2:k20m`' },
    GPUMode: { how: '`-l nodes=1:gpus=2:exclusive_process`; `prohibited` is refused' },
    GPUMemory: THROUGH_MODELS,
    GPUMinCapability: THROUGH_MODELS,
    MICNumber: { how: '`-l nodes=1:mics=1`' },
    CPUNumber: { how: '`-l nodes=1:ppn=4`, rounded up to the same on each node' },
    SMPGranularity: { how: '`ppn`' },
    HostNumber: { how: '`-l nodes=2`' },
    WholeNodes: { how: "`-n`, with the node's CPUs and devices" },
    MaxMemory: { how: '`-l mem`, times the number of nodes' },
    MaxWallTime: { how: '`-l walltime`' },
  },
  gpuModes: ['default', 'exclusive_thread', 'exclusive_process'],
};

const MAUI: Capabilities = {
  ...PBS_COMMON,
  attributes: {
    ...PBS_SCHED.attributes,
    GPUNumber: { how: "`-W x='GRES:gpu@2'`, per CPU", only: 'a multiple of the CPUs on each node' },
    GPUModel: { how: 'A node property: `-l nodes=1:k20m`' },
    GPUMode: { how: 'Maui sets no mode', only: '`default`' },
    MICNumber: { how: "`-W x='GRES:mic@1'`, per CPU", only: 'a multiple of the CPUs on each node' },
    WholeNodes: { how: "`-W x='NACCESSPOLICY:SINGLEJOB'`" },
  },
  gpuModes: ['default'],
  features: { claimsDevices: true },
  misfit: perTaskMisfit,
};

/** Maui gives a generic resource to each task, and every CPU is a task. */
function perTaskMisfit(resources: Resources): Misfit | undefined {
  const devices = { GPUNumber: resources.gpu?.count, MICNumber: resources.mics };
  const uneven = Object.entries(devices).find(([, count = 0]) => count % cpusOnEach(resources) !== 0);
  const has = 'is run by Maui, which counts devices per CPU: the CPUs on each node must divide';
  return uneven && new Misfit('CPUNumber', resources.cpus, `${has} ${uneven.join(' ')}`);
}

export const torqueCapabilities = ({ scheduler }: TorqueOptions): Capabilities =>
  scheduler === 'maui' ? MAUI : PBS_SCHED;
