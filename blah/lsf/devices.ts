// GPUs and MICs. LSF 10.1 lists its GPUs; for LSF 9's, and for MICs, there are only the load indices of an elim.
import { Catalogue } from '../../accelerators/catalogue.js';
import type { AcceleratorModel } from '../../accelerators/model.js';
import { sum } from '../../base/sum.js';
import type { DeviceGroup } from '../inventory.js';
import { parseNumber, type Row } from './values.js';

export type DevicesByHost = Map<string, DeviceGroup[]>;

/** LSF drops the blanks from a model's name and writes `_` for `-`: `TeslaV100_PCIE_32GB`. */
function modelOf(catalogue: Catalogue, batchName: string | undefined, capability?: string): AcceleratorModel {
  const spaced = batchName
    ?.replace(/NVIDIA|Tesla|GeForce|Quadro|AMD|Radeon|Instinct/g, '$& ')
    .replace(/[_ ]+/g, ' ');
  const guessed = new Catalogue().describe('GPU', spaced?.trim());
  return catalogue.describe('GPU', batchName, { ...guessed, ...(parseNumber(capability) && { capability }) });
}

/** From `bhosts -gpu`, which has a row for each GPU, and `lshosts -gpu`, whose `gpu_factor` is the compute capability. */
export function listedGpus(
  gpus: readonly Row[],
  hardware: readonly Row[],
  catalogue: Catalogue,
): DevicesByHost {
  const factors = new Map(hardware.map((row) => [row.gpu_model, row.gpu_factor]));
  const models = new Map<string, AcceleratorModel>();
  const byHost = new Map<string, Map<string, DeviceGroup>>();
  for (const { HOST_NAME = '', MODEL = '-', NJOBS } of gpus) {
    if (MODEL === '-') continue;
    const model = models.get(MODEL) ?? modelOf(catalogue, MODEL, factors.get(MODEL));
    models.set(MODEL, model);
    const groups = byHost.get(HOST_NAME) ?? new Map<string, DeviceGroup>();
    const { total = 0, used = 0 } = groups.get(MODEL) ?? {};
    byHost.set(HOST_NAME, groups.set(MODEL, { model, total: total + 1, used: used + Number(NJOBS !== '0') }));
  }
  return new Map([...byHost].map(([host, groups]) => [host, [...groups.values()]]));
}

/** What jobs have reserved of each load index, by host, from `bhosts -l`. Its tables are cut into pieces 80 columns wide. */
export function* parseReserved(output: string): Generator<[string, Row]> {
  for (const block of output.split(/^HOST +/m).slice(1)) {
    const reserved: Row = {};
    for (const [, names = '', values = ''] of block.matchAll(/^(.*)\n Total .*\n Reserved +(.*)/gm)) {
      const cells = values.split(/ +/);
      for (const [i, name] of names.trim().split(/ +/).entries()) reserved[name] = cells[i];
    }
    yield [block.split(/\s/, 1).join(), reserved];
  }
}

const INDICES = {
  GPU: { total: 'ngpus', reserved: ['ngpus_excl_p', 'ngpus_excl_t', 'ngpus_shared'] },
  MIC: { total: 'nmics', reserved: ['nmics'] },
} as const;

type Counted = keyof typeof INDICES;

/** Whether any host of `lsload -l` has such a device. */
export const hasAny = (load: readonly Row[], type: Counted): boolean =>
  load.some((row) => parseNumber(row[INDICES[type].total]));

/** A host's GPUs all count as the model of its first, since that is the one that a job can select. */
export function indexedDevices(
  type: Counted,
  load: readonly Row[],
  reserved: ReadonlyMap<string, Row>,
  catalogue: Catalogue,
): DevicesByHost {
  const byHost: DevicesByHost = new Map();
  for (const row of load) {
    const { HOST_NAME = '', gpu_model0: name = '-' } = row;
    const total = parseNumber(row[INDICES[type].total]);
    if (!total) continue;
    const held = INDICES[type].reserved.map((index) => parseNumber(reserved.get(HOST_NAME)?.[index]) ?? 0);
    const used = Math.min(Math.ceil(sum(held)), total);
    const model =
      type === 'GPU'
        ? modelOf(catalogue, name === '-' ? undefined : name)
        : catalogue.describe(type, undefined);
    byHost.set(HOST_NAME, [{ model, total, used }]);
  }
  return byHost;
}
