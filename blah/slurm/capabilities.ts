import { type Capabilities, THROUGH_MODELS } from '../capabilities.js';

export const SLURM_CAPABILITIES: Capabilities = {
  attributes: {
    GPUNumber: { how: '`--gres=gpu:2`' },
    GPUModel: { how: '`--gres=gpu:k20m:2`' },
    GPUMode: { how: 'Slurm sets no mode', only: '`default`' },
    GPUMemory: THROUGH_MODELS,
    GPUMinCapability: THROUGH_MODELS,
    MICNumber: { how: '`--gres=mic:1`' },
    CPUNumber: { how: '`--ntasks`' },
    SMPGranularity: { how: '`--ntasks-per-node`. Slurm rounds the CPUs up to a multiple of it' },
    HostNumber: { how: '`--nodes`' },
    WholeNodes: { how: '`--exclusive --mem=0`' },
    MaxMemory: { how: '`--mem`' },
    MaxWallTime: { how: '`--time`, rounded up to minutes' },
  },
  gpuModes: ['default'],
  // With no --kill-on-bad-exit, the ranks of a job would wait for one that has died, until their time is up.
  srun: ['srun', '--ntasks={ranks}', '--nodes={nodes}', '--kill-on-bad-exit=1', '--input=0'],
  programs: ['sbatch', 'squeue', 'scancel', 'scontrol', 'sinfo', 'sacct'],
  siteDirective: { prefix: '#SBATCH ', pattern: /^#SBATCH\s/ },
};
