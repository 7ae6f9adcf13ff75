import { userInfo } from 'node:os';
import { counted } from '../../base/counted.js';
import { messageOf } from '../../base/errors.js';
import { listed } from '../../base/listed.js';
import { isInPath } from '../programs.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

export async function* checkCommands(site: Site): AsyncGenerator<Finding> {
  const { programs } = (await site.batch()).adapter.capabilities;
  const missing = programs.filter((name) => !isInPath(name));
  if (missing.length > 0) {
    yield failure(
      `${missing.join(', ')}: not found in PATH, which is ${process.env.PATH ?? 'not set'}`,
      "install the batch system's client, or add its folder to the server's PATH",
    );
  }
  if (!isInPath('curl')) {
    yield warning(
      'curl: not found in PATH. Jobs call the CE with it',
      'install it wherever jobs run; --test-job shows whether a worker node has it',
    );
  }
  const found = [...programs, 'curl'].filter(isInPath);
  if (found.length > 0) yield ok(`found ${found.join(', ')}`);
}

export async function* checkController(site: Site): AsyncGenerator<Finding> {
  const { product, version } = await site.inventory();
  for (const complaint of site.complaints)
    yield warning(complaint, 'remove that cause; the server will log it too');

  // Jobs are followed with other commands than the inventory is read with, and their history may have its own daemon.
  const { adapter } = await site.batch();
  const unknown = { tag: 'crema_doctor', account: userInfo().username };
  try {
    await adapter.poll([unknown]);
    await adapter.findByTag(unknown);
    yield ok(`${version === undefined ? product : `${product} ${version}`} answers`);
  } catch (error) {
    yield failure(
      `jobs cannot be followed: ${messageOf(error)}`,
      "see that the server's account can list everybody's jobs, and those that have ended",
    );
  }
}

export async function* checkQueues(site: Site): AsyncGenerator<Finding> {
  const { queues, nodes } = await site.inventory();
  const { cluster } = await site.batch();
  const known = cluster.inventory?.queues.map(({ name }) => name) ?? [];
  if (known.length === 0) {
    yield failure('the batch system has no queue', "make one, and let the server's account see it");
    return;
  }
  if (cluster.missingQueues.length > 0) {
    yield failure(
      `the batch system has no queue ${listed(cluster.missingQueues)}`,
      `correct the key queues; it has ${listed(known)}`,
    );
  }

  const surveyed = queues.map(({ name, state }) => {
    const up = nodes.filter((node) => node.available && node.queues.includes(name)).length;
    const obstacle = state === 'production' ? (up > 0 ? undefined : 'has no node that is up') : `is ${state}`;
    return { name, up, obstacle };
  });
  const working = surveyed.filter(({ obstacle }) => obstacle === undefined);
  if (working.length > 0)
    yield ok(listed(working.map(({ name, up }) => `${name} (${counted(up, 'node')} up)`)));
  for (const { name, obstacle } of surveyed) {
    if (obstacle === undefined) continue;
    yield (working.length > 0 ? warning : failure)(
      `queue ${name} ${obstacle}`,
      'bring it into service in the batch system, or list only the others in the key queues',
    );
  }
  const down = nodes.filter(({ available }) => !available).map(({ name }) => name);
  if (down.length > 0)
    yield warning(`no job starts on ${listed(down)}`, 'ask the batch system why: down, drained or closed');
}
