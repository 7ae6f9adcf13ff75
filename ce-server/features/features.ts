import type { Capabilities } from '../../blah/capabilities.js';
import type { JobSpec } from '../../jdl/spec.js';
import type { Config } from '../config/schema.js';
import { containerFeature, containersFor } from './containers.js';
import type { Feature } from './feature.js';
import { mpiFeature, mpiFor } from './mpi.js';
import { serviceFeature } from './services.js';
import { softwareFeature, softwareFor } from './software.js';

/** All of a site's features as one. */
export function siteFeatures(config: Config, capabilities: Capabilities): Feature {
  const features = [
    containerFeature(config.containers, capabilities),
    softwareFeature(config.software, capabilities),
    mpiFeature(config.mpi, capabilities),
    serviceFeature(config.services, capabilities),
  ];
  return { provide: (job) => features.reduce((all, each) => ({ ...all, ...each.provide(job) }), {}) };
}

/** The configuration of an imaginary site that gives a job all that it asks for. */
export function enablingAll(spec: JobSpec): Record<string, unknown> {
  return { containers: containersFor(spec), software: softwareFor(spec), mpi: mpiFor(spec), services: {} };
}
