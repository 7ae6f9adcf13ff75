import type { Logger } from 'pino';
import type { Inventory } from '../blah/inventory.js';
import type { Cluster } from './cluster.js';
import type { Store } from './store/store.js';

const STORE_EVERY_MS = 600_000;

/** Keeps the queues known while the batch system is away. */
export function assumeStoredInventory(cluster: Cluster, store: Store): void {
  const stored = store.meta('inventory');
  if (stored !== '') cluster.assume(JSON.parse(stored) as Inventory);
}

/** Gives the task that reads the inventory, publishes it, and keeps it for a start with no batch system. */
export async function inventoryRefresher(
  cluster: Cluster,
  store: Store,
  publish: () => Promise<void>,
  log: Logger,
) {
  assumeStoredInventory(cluster, store);
  await publish();
  let [storedAt, lastComplaint] = [0, ''];

  return async (): Promise<void> => {
    await cluster.refresh();
    await publish();
    const { problem } = cluster.status;
    const complaint =
      problem ??
      cluster.missingQueues.map((name) => `queues: the batch system has no queue ${name}`).join('; ');
    if (complaint !== '' && complaint !== lastComplaint) log.warn(complaint);
    lastComplaint = complaint;
    if (problem !== undefined || Date.now() - storedAt < STORE_EVERY_MS) return;
    storedAt = Date.now();
    await store.db.write(() => store.setMeta('inventory', JSON.stringify(cluster.inventory)));
  };
}
