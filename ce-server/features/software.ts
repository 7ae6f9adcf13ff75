import type { Capabilities } from '../../blah/capabilities.js';
import { Refusal } from '../../blah/placement/offer.js';
import type { JobSpec } from '../../jdl/spec.js';
import type { Config } from '../config/schema.js';
import type { Feature } from './feature.js';

export function softwareFeature(_options: Config['software'], _capabilities: Capabilities): Feature {
  return {
    provide({ spec }) {
      if (spec.modules ?? spec.condaEnvironment)
        throw new Refusal('Modules', 'Modules is not enabled at this site');
      return {};
    },
  };
}

/** The configuration of a site that has what this job asks for, for a preview. */
export const softwareFor = (_spec: JobSpec): unknown => undefined;
