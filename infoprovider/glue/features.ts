// What a site enables, to GLUE and back.
import type { FeatureOffer } from '../../blah/placement/features.js';
import type { Entry, GlueValues } from './entry.js';
import { labelledDigest } from './ids.js';
import type { OtherInfo } from './other-info.js';
import type { Site } from './site.js';

const MODULE = 'A module, for Modules in JDL';
const CONDA = 'A conda environment, for CondaEnvironment in JDL';

export function writeFeatures({ modules, condaEnvironments: conda, ...others }: FeatureOffer) {
  const features = Object.entries({ modules, conda, ...others });
  return {
    Feature: features.flatMap(([name, offer]) => (offer ? name : [])),
    Module: modules ?? [],
    CondaEnvironment: conda ?? [],
    MPILimits: [others.mpi],
    ContainerRules: [others.containers],
  };
}

export function readFeatures(info: OtherInfo): FeatureOffer {
  const { Feature, Module, CondaEnvironment, MPILimits, ContainerRules } = info;
  return {
    modules: Feature.includes('modules') ? Module : undefined,
    condaEnvironments: Feature.includes('conda') ? CondaEnvironment : undefined,
    mpi: Feature.includes('mpi') ? (MPILimits[0] ?? {}) : undefined,
    containers: Feature.includes('containers') ? (ContainerRules[0] ?? {}) : undefined,
    services: Feature.includes('services'),
    compound: Feature.includes('compound'),
    schedules: Feature.includes('schedules'),
  };
}

/** The version begins at the first part that begins with a digit, as in `bio/gromacs/2024/cuda`, or else is the last. */
function splitModule(whole: string): { AppName: string; AppVersion?: string } {
  const at = /\/\d/.exec(whole)?.index ?? whole.lastIndexOf('/');
  return at < 0 ? { AppName: whole } : { AppName: whole.slice(0, at), AppVersion: whole.slice(at + 1) };
}

/** Every AppName that {@link installedApplications} gives. */
export function installedNames({ modules = [], condaEnvironments = [] }: FeatureOffer): string[] {
  return [...new Set([...modules.map((name) => splitModule(name).AppName), ...condaEnvironments])];
}

/** They name no kind of node, and so are on all. */
export function installedApplications({ features, idPrefix, managerId }: Site): GlueValues[] {
  const application = (Name: string, Description: string, parts: ReturnType<typeof splitModule>) => ({
    Entity: { Name },
    ApplicationEnvironment: {
      ID: `${idPrefix}_${labelledDigest(Name, JSON.stringify([Name, Description]))}`,
      ...parts,
      Description,
      ComputingManagerForeignKey: managerId,
    },
  });
  return [
    ...(features?.modules ?? []).map((name) => application(name, MODULE, splitModule(name))),
    ...(features?.condaEnvironments ?? []).map((name) => application(name, CONDA, { AppName: name })),
  ];
}

export const isInstalledApplication = ({ attributes }: Entry): boolean =>
  [MODULE, CONDA].includes(attributes.GLUE2ApplicationEnvironmentDescription?.[0] ?? '');
