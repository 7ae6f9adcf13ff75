import type { JobSpec } from '../../jdl/spec.js';
import type { Resources } from '../launch.js';
import { checkMpi, type MpiOffer } from './mpi.js';
import { Refusal } from './offer.js';
import { checkSoftware, type SoftwareOffer } from './software.js';

/** What a site has enabled and its back end can give, as it is published. */
export interface FeatureOffer extends SoftwareOffer {
  readonly mpi?: MpiOffer;
  readonly containers?: boolean;
  readonly services?: boolean;
  readonly workflows?: boolean;
}

/** Throws the {@link Refusal} that a CE with this offer would, for a job that it has placed. */
export function checkFeatures(spec: JobSpec, resources: Resources, offer: FeatureOffer): void {
  const off = (attribute: string) => new Refusal(attribute, `${attribute} is not enabled at this site`);
  if (spec.container && !offer.containers) throw off('ContainerImage');
  checkSoftware(spec, offer);
  if (spec.isMpi) checkMpi(resources, offer.mpi);
  if (spec.isService && !offer.services) throw off('Service');
}
