import type { AcceleratorModel } from '../../accelerators/model.js';
import { labelOf } from '../../accelerators/names.js';
import { groupBy } from '../../base/group.js';
import { sum } from '../../base/sum.js';
import { type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

/** As the catalogue matches a site's entries with devices. */
const keyOf = ({ type, batchName }: AcceleratorModel) => `${type}:${batchName?.toLowerCase() ?? ''}`;

/** The keys of `accelerators` that a GPU lacks, and the JDL attribute that can never choose it without. */
function gapsOf({ type, name, vendor = 'NVIDIA', memoryMiB, capability }: AcceleratorModel) {
  const gaps = [
    { key: 'name', attribute: 'GPUModel', isOpen: name === undefined },
    { key: 'memoryMiB', attribute: 'GPUMemory', isOpen: memoryMiB === undefined },
    {
      key: 'capability',
      attribute: 'GPUMinCapability',
      isOpen: capability === undefined && /nvidia/i.test(vendor),
    },
  ];
  return gaps.filter(({ isOpen }) => isOpen && type === 'GPU');
}

function describe(model: AcceleratorModel, total: number): Finding {
  const { batchName, memoryMiB, capability } = model;
  const stock = `${total} × ${labelOf(model)}`;
  const gaps = gapsOf(model);
  if (gaps.length === 0) {
    const facts = [stock, memoryMiB && `${memoryMiB} MiB`, capability && `capability ${capability}`];
    return ok(facts.filter(Boolean).join(', '));
  }
  const keys = gaps.map(({ key }) => `${key}: ...`);
  if (batchName !== undefined) keys.unshift(`batchName: ${JSON.stringify(batchName)}`);
  return warning(
    `${stock}: the catalogue does not know enough for ${gaps.map(({ attribute }) => attribute).join(' or ')} to choose it`,
    `add to the key accelerators: { ${keys.join(', ')} }`,
  );
}

export async function* checkGpus(site: Site): AsyncGenerator<Finding> {
  const { nodes } = await site.inventory();
  const devices = nodes.flatMap((node) => node.devices);
  if (!devices.some(({ model }) => model.type === 'GPU')) {
    yield warning(
      'no queue has a GPU, so every GPU job is refused',
      'if the site has GPUs, declare them as the page of its batch system says (docs/batch-systems.md)',
    );
  }
  for (const groups of groupBy(devices, ({ model }) => keyOf(model)).values()) {
    const total = sum(groups, (group) => group.total);
    if (groups[0]) yield describe(groups[0].model, total);
  }

  const everywhere = (await site.batch()).cluster.inventory?.nodes ?? [];
  const present = new Set(everywhere.flatMap((node) => node.devices).map(({ model }) => keyOf(model)));
  for (const [index, entry] of site.config.accelerators.entries()) {
    if (present.has(keyOf(entry))) continue;
    const sought =
      entry.batchName === undefined ? 'with no name' : `called ${JSON.stringify(entry.batchName)}`;
    yield warning(
      `accelerators[${index}] has no effect: the batch system has no ${entry.type} ${sought}`,
      'correct its batchName, or remove it',
    );
  }
}
