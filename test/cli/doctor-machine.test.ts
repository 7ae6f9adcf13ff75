import { once } from 'node:events';
import { chmodSync, chownSync, readFileSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { createServer as createHttpsServer } from 'node:https';
import { createServer } from 'node:net';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Catalogue } from '../../accelerators/catalogue.js';
import { shims } from '../support/ce.js';
import { isRoot } from '../support/needs.js';
import { freePorts } from '../support/ports.js';
import { scratch } from '../support/scratch.js';
import { check, fileOf, lines, soundSite } from './doctor-site.js';

vi.mock('node:fs/promises', async (original) => {
  const real = await original();
  return { ...real, statfs: vi.fn(real.statfs) };
});

describe("doctor's checks of the batch system", () => {
  const queue = (name, state = 'production') => ({ name, state });
  const node = (name, queues, more) => ({ name, queues, available: true, devices: [], ...more });
  /** The adapter's methods are replaced with these. */
  const checkWith = async (name, methods, config) =>
    check(name, await soundSite({ config }), async (site) =>
      Object.assign((await site.batch()).adapter, methods),
    );
  const having = (queues, nodes) => ({ inventory: async () => ({ product: 'x', queues, nodes }) });

  it.each([
    [
      'warns of a queue or node that is out of service',
      having(
        [queue('a'), queue('b', 'draining'), queue('c')],
        [node('n1', ['a', 'b']), node('n2', ['a', 'c'], { available: false })],
      ),
      undefined,
      [
        /^ok: a \(1 node up\)$/,
        /^warning: queue b is draining/,
        /^warning: queue c has no node/,
        /^warning: .* on n2 /,
      ],
    ],
    [
      'fails if no exposed queue runs jobs',
      having([queue('a'), queue('b', 'closed')], [node('n1', ['a', 'b'])]),
      ['b'],
      [/^failure: queue b is closed/],
    ],
    [
      'fails a queue that does not exist',
      having([queue('a'), queue('b')], [node('n1', ['a'])]),
      ['a', 'gpus'],
      [/^failure: .*no queue gpus => .*it has a, b$/, /^ok: a/],
    ],
    ['fails if there is no queue', having([], []), undefined, [/^failure: the batch system has no queue =>/]],
  ])('%s', async (_, methods, queues, expected) =>
    expect(await checkWith('queues', methods, { queues })).toEqual(lines(...expected)),
  );

  it.each(['poll', 'findByTag'])('fails a controller whose inventory works, but not %s', async (method) =>
    expect(await checkWith('controller', { [method]: () => Promise.reject(new Error('denied')) })).toEqual(
      lines(/^failure: jobs cannot be followed: denied/),
    ),
  );

  it("passes on the adapter's complaints", async () => {
    vi.stubEnv('PATH', shims({ 'nvidia-smi': 'echo driver mismatch; exit 18' }));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await check('controller', await soundSite({ config: { lrms: { type: 'local' } } }))).toEqual(
      lines(/^warning: .*driver mismatch/, /^ok: local answers/),
    );
  });

  it('lists the models, with the entry that each unknown one needs', async () => {
    const group = (name, type = 'GPU') => ({
      model: new Catalogue().describe(type, name),
      total: 2,
      used: 0,
    });
    const devices = [group('k20m'), group('mi210'), group('zx9'), group(undefined), group(undefined, 'MIC')];
    const nodes = [node('n1', ['a'], { devices }), node('n2', ['a'], { devices: [group('k20m')] })];
    expect(await checkWith('gpus', having([queue('a')], nodes))).toEqual(
      lines(
        /^ok: 4 × Tesla K20m, 5120 MiB, capability 3.5$/,
        /^ok: 2 × Instinct MI210, 65536 MiB$/,
        /^warning: 2 × zx9: .* GPUMemory or GPUMinCapability .*\{ batchName: "zx9", memoryMiB: ..., capability: ... \}$/,
        /^warning: 2 × unnamed GPU: .* GPUModel or .*\{ name: ..., /,
        /^ok: 2 × unnamed MIC$/,
      ),
    );
  });

  it("takes the site's word for a model, and warns of an entry that matches nothing", async () => {
    const accelerators = [{ batchName: 'ZX9', memoryMiB: 1000, capability: 8 }, { batchName: 'a100' }];
    const lrms = { gpus: [{ model: 'zx9', count: 1 }] };
    expect(await check('gpus', await soundSite({ config: { lrms, accelerators } }))).toEqual(
      lines(/^ok: 1 × zx9, 1000 MiB, capability 8.0$/, /^warning: accelerators\[1\] has no effect.*"a100"/),
    );
  });

  it('warns of a site with no GPU', async () =>
    expect(await check('gpus', await soundSite({ config: { lrms: { gpus: [] } } }))).toEqual(
      lines(/^warning: no queue has a GPU/),
    ));

  it.each([
    ['#!/bin/sh\n', 0o644, /is missing or not executable/],
    ['#!/bin/sh\r\n', 0o755, /Windows line ends.*dos2unix/],
    ['#! /no/python -u\n', 0o755, /needs \/no\/python, which is missing/],
  ])('fails the hook %j of mode %i', async (text, mode, expected) => {
    const ce = await soundSite({ config: { lrms: { hook: fileOf(text, mode) } } });
    expect(await check('site-control', ce)).toEqual(lines(/^ok: no directive/, expected));
  });
});

describe("doctor's checks of the folders", () => {
  const EXT4 = { type: 0xef53, bsize: 1024, bavail: 10 * 1024 };
  async function checkFolder(name, { disk, mode, config } = {}) {
    const folder = scratch();
    if (mode) chmodSync(folder, mode);
    const key = name === 'state-dir' ? 'stateDir' : 'sandboxDir';
    const ce = await soundSite({ config: { [key]: folder, ...config }, mapfile: () => '' });
    statfs
      .mockReset()
      .mockImplementationOnce(() => (disk === 'hung' ? new Promise(() => {}) : { ...EXT4, ...disk }));
    return check(name, ce);
  }

  it.each([
    ['state-dir', {}, /^ok: \S+ has 10 MiB free on a local disk$/],
    ['state-dir', { config: { stateDir: 'a/b' } }, /^ok: .*a\/b, which the server will make,/],
    ['state-dir', { config: { stateDir: 'crema.yaml/b' } }, /^failure: .*crema.yaml is not a folder/],
    ['state-dir', { disk: { type: 0x6969 } }, /^failure: .* is on NFS.* => put stateDir on a local disk/],
    ['state-dir', { disk: { type: 0x01021994 } }, /^warning: .* is in memory/],
    [
      'state-dir',
      { disk: { bavail: 512 } },
      /^failure: .* 512 KiB free, and below 1 MiB every job is refused/,
    ],
    ['state-dir', { mode: 0o777 }, /^failure: every account can replace the database/],
    ['sandbox-dir', { mode: 0o1733, disk: { type: 0x6969 } }, /^ok: .* free on NFS$/],
    ['sandbox-dir', { disk: { bavail: 512 } }, /^failure: .* every job is refused/],
    ['sandbox-dir', { disk: { bavail: 1536 } }, /^warning: .* one job's sandbox may fill/],
    ['sandbox-dir', { mode: 0o733 }, /^failure: every account can move .* => .*install -d -m 1733/],
    ['sandbox-dir', { mode: 0o1777 }, /^warning: every account can list/],
    ['sandbox-dir', { disk: 'hung', config: { lrms: { commandTimeoutSeconds: 0.2 } } }, /^failure: .*hung/],
  ])('judges %s with %j', async (name, flaw, expected) =>
    expect(await checkFolder(name, flaw)).toEqual(lines(expected)),
  );

  it.runIf(isRoot)("warns that it does not run as the state folder's owner", async () => {
    const stateDir = scratch();
    chownSync(stateDir, 65534, 65534);
    expect(await checkFolder('state-dir', { config: { stateDir } })).toEqual(
      lines(/^warning: .* belongs to uid 65534.* => run doctor as the server's account/),
    );
  });
});

describe("doctor's check of the ports", () => {
  it.each([
    ['degraded', 'configuration', 'warning'],
    ['failing', 'disk', 'failure'],
  ])('names the check by which a server says that it is %s', async (status, name, verdict) => {
    const ce = await soundSite();
    const tls = { cert: readFileSync(ce.pki.hostCert), key: readFileSync(ce.pki.hostKey) };
    const server = createHttpsServer(tls, (_, response) =>
      response.end(JSON.stringify({ status, version: '9', checks: { batch: 'ok', [name]: status } })),
    );
    await once(server.listen(ce.port, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    expect((await check('ports', ce)).at(-1)).toMatch(
      `${verdict}: the running server is ${status}, by its check of ${name} => crema admin health`,
    );
  });

  it('fails those that another program has', async () => {
    const ce = await soundSite();
    for (const port of [ce.port, ce.port + 1]) {
      const server = createServer((socket) => socket.on('error', () => {}).end('hello\n'));
      await once(server.listen(port, '127.0.0.1'), 'listening');
      onTestFinished(() => void server.close());
    }
    expect(await check('ports', ce)).toEqual(
      lines(
        /^failure: https.listen .*EADDRINUSE.* => stop the program/,
        /^failure: ldap.listen .*EADDRINUSE/,
      ),
    );
  });

  it('fails one port for both', async () => {
    const listen = `127.0.0.1:${await freePorts(1)}`;
    expect(
      await check('ports', await soundSite({ config: { https: { listen }, ldap: { listen } } })),
    ).toEqual(lines(/^failure: https.listen and ldap.listen both name/));
  });

  it('warns of loopback under a public name', async () =>
    expect(
      await check('ports', await soundSite({ config: { site: { hostname: 'ce.example.org' } } })),
    ).toEqual(lines(/^ok: .* is free/, /^ok: .* is free/, /^warning: https.listen is on loopback/)));
});
