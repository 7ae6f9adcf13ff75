import { expect, it } from 'vitest';
import { Publisher } from '../../ce-server/publisher.js';
import { inventory, now, site } from '../infoprovider/cluster.js';

it('keeps unchanged entries for five minutes, and leaves them ten for the BDIIs', () => {
  const config = {
    site,
    https: { listen: { port: 8443 } },
    ldap: { refreshSeconds: 10 },
    lrms: { type: 'slurm' },
    accounting: {},
    tokens: { issuers: [] },
  };
  const cluster = {};
  const publisher = new Publisher(
    config,
    { adapter: {}, cluster, features: { offer: () => ({}) } },
    () => {},
  );
  const shareAt = (seconds) => {
    cluster.status = { inventory, now: now + seconds * 1000 };
    return publisher.tree({}).find(({ attributes }) => attributes.GLUE2ShareID);
  };
  const first = shareAt(0);
  expect(first.attributes.GLUE2EntityValidity).toEqual(['900']);
  expect(shareAt(290)).toBe(first);
  expect(shareAt(300)).not.toBe(first);
});
