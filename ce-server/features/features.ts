import { RUNTIMES } from '../../blah/containers/runtimes.js';
import type { FeatureOffer } from '../../blah/placement/features.js';
import type { JobSpec } from '../../jdl/spec.js';
import type { BatchSystem } from '../batch-system.js';
import type { Config } from '../config/schema.js';
import { InstalledSoftware } from '../software/installed.js';
import { containerFeature, containersFor } from './containers.js';
import type { Feature } from './feature.js';
import { mpiFeature, mpiOffer } from './mpi.js';
import { serviceFeature } from './services.js';
import { softwareFeature, softwareFor } from './software.js';

export interface SiteFeatures extends Feature {
  /** It knows nothing until it has been refreshed. */
  readonly installed: InstalledSoftware;
  /** What is published of them. */
  offer(): FeatureOffer;
}

/** All of a site's features as one. */
export function siteFeatures(
  config: Config,
  { adapter: { capabilities }, runner }: BatchSystem,
  installed = new InstalledSoftware(config.software, runner),
): SiteFeatures {
  const features = [
    containerFeature(config.containers, capabilities),
    softwareFeature(config, capabilities, installed),
    mpiFeature(config, capabilities),
    serviceFeature(config.services, capabilities),
  ];
  const { containers } = config;
  const { refused = {} } = capabilities.features ?? {};
  const { modules, conda } = refused.software === undefined ? installed : {};
  return {
    installed,
    provide: (job) => features.reduce((all, each) => ({ ...all, ...each.provide(job) }), {}),
    offer: () => ({
      modules: modules && (modules.latest ?? []),
      condaEnvironments: conda && [...(conda.latest?.keys() ?? [])],
      mpi: mpiOffer(config, capabilities),
      containers: containers && {
        isRequired: containers.required,
        hasDefaultImage: containers.defaultImage !== undefined,
        isDetached: RUNTIMES[containers.runtime].isDetached,
      },
      services: config.services !== undefined && refused.service === undefined,
      compound: config.workflows.compound,
      schedules: config.workflows.schedules,
    }),
  };
}

/** The configuration of an imaginary site that gives a job all that it asks for. */
export function enablingAll(spec: JobSpec): Record<string, unknown> {
  return { containers: containersFor(spec), software: softwareFor(spec), mpi: {}, services: {} };
}
