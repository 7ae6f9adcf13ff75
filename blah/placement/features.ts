import type { JobSpec } from '../../jdl/spec.js';
import type { WorkflowKind } from '../../jdl/workflow/workflow.js';
import type { Resources } from '../launch.js';
import { checkMpi, type MpiOffer } from './mpi.js';
import { Refusal } from './offer.js';
import { checkSoftware, type SoftwareOffer } from './software.js';

/** Which images and mounts it allows, only the CE knows. */
type ContainerOffer = {
  readonly isRequired?: boolean;
  readonly hasDefaultImage?: boolean;
  /** No MPI launcher can follow its runtime's containers. */
  readonly isDetached?: boolean;
};

/** What a site has enabled and its back end can give, as it is published. */
export interface FeatureOffer extends SoftwareOffer {
  readonly mpi?: MpiOffer;
  readonly containers?: ContainerOffer;
  readonly services?: boolean;
  readonly compound?: boolean;
  readonly schedules?: boolean;
}

const off = (attribute: string) => new Refusal(attribute, `${attribute} is not enabled at this site`);

function checkContainer(spec: JobSpec, offer: ContainerOffer | undefined): void {
  if (!spec.container && !offer?.isRequired) return;
  if (!offer) throw off('ContainerImage');
  const refusal = (why: string) => new Refusal('ContainerImage', `the job would run in a container, ${why}`);
  if (spec.container?.image === undefined && !offer.hasDefaultImage)
    throw refusal('and has no ContainerImage');
  if (spec.isMpi && offer.isDetached) throw refusal("and this site's runtime cannot start MPI ranks");
  if (spec.condaEnvironment !== undefined || (spec.modules && !spec.isMpi))
    throw refusal("which does not see the node's modules and conda environments");
}

/** Throws a {@link Refusal} where a CE with this offer would, for a job that it has placed. */
export function checkFeatures(spec: JobSpec, resources: Resources, offer: FeatureOffer): void {
  checkContainer(spec, offer.containers);
  checkSoftware(spec, offer);
  if (spec.isMpi) checkMpi(resources, offer.mpi);
  if (spec.isService && !offer.services) throw off('Service');
}

/** Likewise, for the workflow that the job is a node of. */
export function checkWorkflow(kind: WorkflowKind, { compound, schedules }: FeatureOffer): void {
  if (kind === 'schedule' && !schedules) throw off('Schedule');
  if (kind !== 'schedule' && !compound)
    throw new Refusal('JobType', 'compound jobs are not enabled at this site');
}
