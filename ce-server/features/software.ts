import type { Capabilities } from '../../blah/capabilities.js';
import { Refusal } from '../../blah/placement/offer.js';
import { checkSoftware, CONDA_FILE, SOFTWARE_NAME } from '../../blah/placement/software.js';
import type { JobSpec } from '../../jdl/spec.js';
import type { Config } from '../config/schema.js';
import type { InstalledSoftware } from '../software/installed.js';
import type { Feature } from './feature.js';

export function softwareFeature(
  { software, mpi }: Pick<Config, 'software' | 'mpi'>,
  { features }: Capabilities,
  installed: InstalledSoftware,
): Feature {
  return {
    provide({ spec }) {
      const { modules, condaEnvironment: conda } = spec;
      const names = [...new Set([...((spec.isMpi && mpi?.modules) || []), ...(modules ?? [])])];
      if (names.length === 0 && conda === undefined) return {};

      const reason = features?.refused?.software;
      const attribute = names.length > 0 ? 'Modules' : 'CondaEnvironment';
      if (reason !== undefined) throw new Refusal(attribute, `${attribute} cannot be given here: ${reason}`);
      const prefixes = conda === undefined ? undefined : installed.conda?.known;
      checkSoftware(spec, {
        modules: modules && installed.modules?.known,
        condaEnvironments: prefixes && [...prefixes.keys()],
      });
      const { init, paths = [] } = software?.modules ?? {};
      return {
        software: {
          modules: names.length > 0 ? { init, paths, names } : undefined,
          conda: conda === undefined ? undefined : { name: conda, prefix: prefixes?.get(conda) ?? conda },
        },
      };
    },
  };
}

/** The configuration of a site that has what this job asks for, for a preview. */
export function softwareFor({ modules = [], condaEnvironment: name = '' }: JobSpec): unknown {
  const offered = modules.filter((one) => SOFTWARE_NAME.test(one));
  const isName = SOFTWARE_NAME.test(name) && !CONDA_FILE.test(name);
  return {
    modules: { offered: offered.length > 0 ? offered : ['ANY'] },
    conda: { environments: isName ? [{ name, prefix: `/CONDA-ENVS/${name}` }] : [] },
  };
}
