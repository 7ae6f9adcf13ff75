import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { type BatchSystem, openBatchSystem } from '../../ce-server/batch-system.js';
import type { Config } from '../../ce-server/config/schema.js';
import { readHostCredential } from '../../ce-server/host-credential.js';
import { listTrustFiles, readAuthorities } from '../../security/authorities.js';
import { CrlReader } from '../../security/crl.js';
import { GridMapfile, POOL } from '../../security/grid-mapfile.js';
import { accountsOfPool } from '../../security/gridmapdir.js';
import { TrustStore } from '../../security/trust-store.js';
import { failure, Halt } from './finding.js';
import { lookUp, tryAccounts } from './logins.js';
import { tokenMappings } from './tokens.js';

/**
 * Something that several checks need, and that is got once. If it cannot be, the first check to ask fails, with this
 * remedy, and the others are skipped.
 */
function prerequisite<T>(lacking: string, remedy: string, get: () => T | Promise<T>): () => Promise<T> {
  let got: Promise<T> | undefined;
  return () => {
    const isFirst = got === undefined;
    got ??= Promise.resolve().then(get);
    return got.catch((error: unknown) => {
      if (error instanceof Halt) throw error;
      throw new Halt(isFirst ? failure(messageOf(error), remedy) : { status: 'skipped', message: lacking });
    });
  };
}

/** The site under examination, read with the server's own code. */
export class Site {
  /** What the adapter would have logged. */
  readonly complaints = new Set<string>();
  readonly #undo: (() => unknown)[] = [];

  constructor(readonly config: Config) {}

  readonly batch = prerequisite('the section lrms cannot be used', 'mend the section lrms', () =>
    this.#openBatchSystem(),
  );

  readonly inventory = prerequisite(
    'the batch system does not answer',
    "see that it is up, and that its commands work for the server's account, with the server's environment",
    async () => {
      const { adapter, cluster } = await this.batch();
      const inventory = await adapter.inventory();
      cluster.assume(inventory);
      return cluster.status.inventory ?? inventory;
    },
  );

  readonly mappings = prerequisite(
    'the grid-mapfile cannot be read',
    'mend the file that users.gridMapfile names; a line is "DN or FQAN" account',
    () => [...new GridMapfile(this.config.users.gridMapfile).mappings, ...tokenMappings(this.config)],
  );

  /** The accounts of each `.pool` that the grid-mapfile or a token's mapping names. */
  readonly pools = prerequisite(
    'the gridmapdir cannot be read',
    "let the server's account read and write the folder that users.gridmapdir names",
    async () => {
      const { gridmapdir } = this.config.users;
      const accountsOf = (pool: string) =>
        existsSync(gridmapdir) ? accountsOfPool(gridmapdir, pool.slice(1)) : [];
      const pools = new Set((await this.#mappedNames()).filter((name) => POOL.test(name)));
      return new Map([...pools].map((pool) => [pool, accountsOf(pool)]));
    },
  );

  /** The uid of each mapped account that exists. */
  readonly uids = prerequisite(
    'the mapped accounts are unknown',
    'see that getent passwd works',
    async () => {
      const pools = await this.pools();
      return lookUp(
        this.config,
        (await this.#mappedNames()).flatMap((name) => pools.get(name) ?? name),
      );
    },
  );

  /** Which of them the server can act as. */
  readonly logins = prerequisite('the mapped accounts are unknown', 'run doctor again', async () =>
    tryAccounts(
      this.config,
      [...(await this.uids())].filter(([, uid]) => uid !== 0).map(([account]) => account),
    ),
  );

  readonly trust = prerequisite(
    'the trust directory cannot be used',
    'point trust.certificates at a folder of CAs with names like 1a2b3c4d.0',
    () => {
      const { certificates } = this.config.trust;
      const store = new TrustStore(this.config.trust);
      return { store, ...readAuthorities(certificates, listTrustFiles(certificates), new CrlReader()) };
    },
  );

  readonly host = prerequisite(
    'the host certificate cannot be used',
    "point https.cert and https.key at a certificate and its key, in PEM, which the server's account can read",
    () => readHostCredential(this.config.https),
  );

  async close(): Promise<void> {
    for (const step of this.#undo.splice(0).reverse()) await step();
  }

  async #mappedNames(): Promise<string[]> {
    const ofTokens = this.config.tokens.issuers.flatMap(({ map }) => map);
    return [...(await this.mappings()), ...ofTokens].map(({ account }) => account);
  }

  async #openBatchSystem(): Promise<BatchSystem> {
    // A back end that keeps state must not share it with a running server.
    const stateDir = mkdtempSync(join(tmpdir(), 'crema-doctor-'));
    this.#undo.push(() => rmSync(stateDir, { recursive: true, force: true }));
    // A wrong directive is for site-control to report, and must not hide the rest.
    const lrms = { ...this.config.lrms, directives: [], accounts: {} };
    const queues = this.config.queues?.map((queue) => ({ ...queue, directives: [] }));
    const batch = await openBatchSystem({ ...this.config, stateDir, lrms, queues }, (complaint) =>
      this.complaints.add(complaint),
    );
    this.#undo.push(
      () => batch.accounts.close(),
      () => batch.adapter.close?.(),
    );
    batch.adapter.recover?.();
    return batch;
  }
}
