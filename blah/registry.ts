import type { Adapter, AdapterContext } from './adapter.js';
import type { BatchOptions } from './options.js';

/** Loads the one adapter that a site needs. */
export async function createAdapter(options: BatchOptions, context: AdapterContext): Promise<Adapter> {
  switch (options.type) {
    case 'slurm':
      return new (await import('./slurm/adapter.js')).SlurmAdapter(context);
    case 'htcondor':
      return new (await import('./htcondor/adapter.js')).HtcondorAdapter(options, context);
    case 'sge':
      return new (await import('./sge/adapter.js')).SgeAdapter(options, context);
    case 'torque':
      return new (await import('./torque/adapter.js')).TorqueAdapter(options, context);
    case 'pbspro':
      return new (await import('./pbspro/adapter.js')).PbsproAdapter(options, context);
    case 'lsf':
      return new (await import('./lsf/adapter.js')).LsfAdapter(options, context);
    case 'kubernetes':
      return new (await import('./kubernetes/adapter.js')).KubernetesAdapter(options, context);
    case 'local':
      return (await import('./local/adapter.js')).LocalAdapter.create(options, context);
  }
}
