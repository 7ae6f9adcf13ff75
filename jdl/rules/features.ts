import type { Description } from '../description.js';
import type { JobSpec } from '../spec.js';
import { compact } from './compact.js';

/** What a job asks for that a site must enable. Only the site knows which names and images are good. */
export function readFeatures(
  job: Description,
): Pick<JobSpec, 'container' | 'modules' | 'condaEnvironment' | 'isMpi' | 'isService'> {
  const namesIn = (name: 'ContainerMounts' | 'Modules') => {
    const names = new Set(job.get(name)?.map(({ value }) => value.trim()));
    return names.size > 0 ? [...names] : undefined;
  };
  const container = compact({ image: job.get('ContainerImage')?.trim(), mounts: namesIn('ContainerMounts') });
  const isMpi = /^mpi(ch)?$/i.test(job.get('JobType') ?? '');
  if (isMpi && job.get('Service'))
    job.refuse('Service', 'cannot be an MPI job, whose ranks would share one port; start MPI in the service');
  return {
    container: Object.keys(container).length > 0 ? container : undefined,
    modules: namesIn('Modules'),
    condaEnvironment: job.get('CondaEnvironment')?.trim(),
    isMpi: isMpi || undefined,
    isService: job.get('Service') || undefined,
  };
}
