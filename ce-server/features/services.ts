import type { Capabilities } from '../../blah/capabilities.js';
import { Refusal } from '../../blah/placement/offer.js';
import type { ServiceOptions } from '../config/services.js';
import type { Feature } from './feature.js';

export function serviceFeature(options: ServiceOptions | undefined, { features }: Capabilities): Feature {
  return {
    provide({ spec }) {
      if (!spec.isService) return {};
      if (!options) {
        throw new Refusal(
          'Service',
          'Service is not enabled at this site; remove it to run a batch job, or ask the site to configure services',
        );
      }
      const reason = features?.refused?.service;
      if (reason !== undefined) throw new Refusal('Service', `Service cannot be given here: ${reason}`);
      const { firstPort, lastPort, idleSeconds } = options;
      return { service: { firstPort, lastPort, idleSeconds } };
    },
  };
}
