import type { Capabilities } from '../../blah/capabilities.js';
import { Refusal } from '../../blah/placement/offer.js';
import type { JobSpec } from '../../jdl/spec.js';
import type { Config } from '../config/schema.js';
import type { Feature } from './feature.js';

export function containerFeature(_options: Config['containers'], _capabilities: Capabilities): Feature {
  return {
    provide({ spec }) {
      if (spec.container) throw new Refusal('ContainerImage', 'ContainerImage is not enabled at this site');
      return {};
    },
  };
}

/** The configuration of a site that has what this job asks for, for a preview. */
export const containersFor = (_spec: JobSpec): unknown => undefined;
