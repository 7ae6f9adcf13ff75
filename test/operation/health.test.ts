import { describe, expect, it } from 'vitest';
import { DAY_MS, MiB } from '../../base/units.js';
import { HealthService } from '../../ce-server/admin/health.js';
import { metricsSchema, networksOf } from '../../ce-server/config/metrics.js';

const inDays = (days) => Date.now() + days * DAY_MS;
const authority = (crlDays, more) => ({
  certificate: { notAfter: inDays(100), subject: { text: '/CN=CA' } },
  crl: crlDays && { nextUpdate: inDays(crlDays) },
  ...more,
});
const cas = (all, more) => ({ trust: { all, ...more } });
const disk = (reading) => ({
  space: { reserveBytes: 100 * MiB, readings: [{ folder: 'stateDir', ...reading }] },
});
const host = (from, until, problem) => ({
  hostKey: { validity: { notBefore: inDays(from), notAfter: inDays(until) }, problem },
});
const cluster = (status, missingQueues = []) => ({ cluster: { status, missingQueues } });
const inventory = { product: 'slurm', nodes: [] };
const WELL = {
  ...cluster({ inventory }),
  ...disk({ freeBytes: 500 * MiB }),
  ...host(-300, 31),
  ...cas([authority(1), authority(undefined)]),
  polls: {},
  outbox: { summary: () => undefined },
  reloader: { needRestart: [], loadedAt: 0 },
};

describe('health', () => {
  it.each([
    ['all is well', {}, 'batch', 'ok'],
    ['the queues were never read', cluster({ problem: 'no sinfo' }), 'batch', 'failing'],
    ['the batch system is away', cluster({ inventory, problem: 'no sinfo' }), 'batch', 'degraded'],
    ['polls fail', { polls: { problem: 'no squeue' } }, 'batch', 'degraded'],
    ['a queue is missing', cluster({ inventory }, ['gpu']), 'batch', 'degraded'],
    ['space is low', disk({ freeBytes: 499 * MiB }), 'disk', 'degraded'],
    ['the reserve is touched', disk({ freeBytes: 99 * MiB }), 'disk', 'failing'],
    ['a mount hangs', disk({ freeBytes: 500 * MiB, askedAt: Date.now() - 61_000 }), 'disk', 'failing'],
    ['a folder is gone', disk({ problem: 'ENOENT' }), 'disk', 'failing'],
    ["a year's certificate has 29 days left", host(-336, 29), 'hostCertificate', 'degraded'],
    ["a week's certificate has 2 days left", host(-5, 2), 'hostCertificate', 'ok'],
    ['the certificate has expired', host(-9, -1), 'hostCertificate', 'failing'],
    ['the certificate is not valid yet', host(1, 300), 'hostCertificate', 'failing'],
    ['one CRL has run out', cas([authority(1), authority(-1)]), 'trust', 'degraded'],
    ['all CRLs have', cas([authority(-1)]), 'trust', 'failing'],
    ['all have, at a site with tokens', { ...cas([authority(-1)]), takesTokens: true }, 'trust', 'degraded'],
    ['a required CRL is missing', cas([authority(undefined)], { requireCrl: true }), 'trust', 'failing'],
    [
      'only an expired CA has an old CRL',
      cas([authority(1), authority(-1, { certificate: { notAfter: 0 } })]),
      'trust',
      'ok',
    ],
  ])('when %s', (_, changes, check, status) => {
    const summary = new HealthService({ ...WELL, ...changes }).summary();
    expect(summary).toMatchObject({ status, checks: { [check]: status } });
    expect(Object.values(summary.checks).filter((each) => each !== 'ok')).toHaveLength(
      status === 'ok' ? 0 : 1,
    );
  });
});

describe('metrics.allow', () => {
  it.each([
    [undefined, ['127.0.0.1', '::1', '::ffff:127.0.0.1'], ['192.0.2.1', '::2', '']],
    [
      ['192.0.2.0/25', '2001:db8::7'],
      ['192.0.2.127', '::ffff:192.0.2.1', '2001:db8::7'],
      ['192.0.2.128', '127.0.0.1'],
    ],
  ])('of %j lets in %j and not %j', (allow, inside, outside) => {
    expect([...inside, ...outside].filter(networksOf(metricsSchema.parse({ allow }).allow))).toEqual(inside);
  });

  it.each(['192.0.2.0/33', '192.0.2', '::/129', '192.0.2.0/', 'localhost'])('refuses %s', (network) =>
    expect(metricsSchema.safeParse({ allow: [network] }).success).toBe(false),
  );
});
