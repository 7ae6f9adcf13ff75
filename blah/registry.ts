import type { Adapter, AdapterContext } from './adapter.js';
import type { BatchOptions } from './options.js';

/** Loads the one adapter that a site needs. */
export async function createAdapter(options: BatchOptions, context: AdapterContext): Promise<Adapter> {
  switch (options.type) {
    case 'slurm':
      return new (await import('./slurm/adapter.js')).SlurmAdapter(context);
    case 'htcondor':
      return (await import('./htcondor/adapter.js')).HtcondorAdapter.create(options, context);
    case 'sge':
      return (await import('./sge/adapter.js')).SgeAdapter.create(options, context);
    case 'torque':
      return (await import('./torque/adapter.js')).TorqueAdapter.create(options, context);
    case 'pbspro':
      return (await import('./pbspro/adapter.js')).PbsproAdapter.create(options, context);
    case 'lsf':
      return (await import('./lsf/adapter.js')).LsfAdapter.create(options, context);
    case 'kubernetes':
      return new (await import('./kubernetes/adapter.js')).KubernetesAdapter(options, context);
    case 'local':
      return (await import('./local/adapter.js')).LocalAdapter.create(options, context);
  }
}
