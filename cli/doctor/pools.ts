import { accessSync, constants } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { counted } from '../../base/counted.js';
import { listed } from '../../base/listed.js';
import { isFree } from '../../security/gridmapdir.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

/** Of a pool's accounts. */
const FEW_FREE = 0.1;

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** It leases nothing. */
export async function* checkPools(site: Site): AsyncGenerator<Finding> {
  const { gridmapdir } = site.config.users;
  const [pools, uids] = [await site.pools(), await site.uids()];
  for (const [pool, accounts] of pools) {
    const add = `create accounts like ${pool.slice(1)}001, and an empty file of each name in ${gridmapdir}`;
    const free = accounts.filter((account) => isFree(gridmapdir, account)).length;
    const state = `the pool ${pool} has ${counted(accounts.length, 'account')}, ${free} free`;
    if (accounts.length === 0) yield failure(`the pool ${pool} has no account in ${gridmapdir}`, add);
    else yield free > accounts.length * FEW_FREE ? ok(state) : warning(state, add);

    const unfit = accounts.filter((account) => (uids.get(account) ?? 0) === 0);
    if (unfit.length > 0) {
      yield failure(
        `the pool ${pool}: ${listed(unfit)}: no such account, or uid 0`,
        `create it here and on the worker nodes, or remove its file from ${gridmapdir}`,
      );
    }
  }

  // The kernel lets an account link only to a file that it can write.
  const files = [...pools.values()].flat().map((account) => join(gridmapdir, account));
  const closed = files.length === 0 ? [] : [gridmapdir, ...files].filter((path) => !isWritable(path));
  if (closed.length > 0) {
    yield failure(
      `${userInfo().username} cannot write ${listed(closed)}, and so cannot lease`,
      `give ${gridmapdir} and its files to the server's account, or to its group with the right to write`,
    );
  }
}
