import type { Capabilities } from '../../blah/capabilities.js';
import { Refusal } from '../../blah/placement/offer.js';
import type { Config } from '../config/schema.js';
import type { Feature } from './feature.js';

export function serviceFeature(_options: Config['services'], _capabilities: Capabilities): Feature {
  return {
    provide({ spec }) {
      if (spec.isService) throw new Refusal('Service', 'Service is not enabled at this site');
      return {};
    },
  };
}
