import { BlockList, isIP } from 'node:net';
import { z } from 'zod';
import { text } from '../../base/settings.js';
import { listOf } from './list.js';

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function parseNetwork(written: string): { address: string; bits: number } | undefined {
  const [, address = '', prefix] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(written) ?? [];
  const most = isIP(address) === 6 ? 128 : 32;
  const bits = Number(prefix ?? most);
  return isIP(address) !== 0 && bits <= most ? { address, bits } : undefined;
}

export const metricsSchema = z
  .strictObject({
    allow: listOf(
      text.refine(parseNetwork, 'must be an IP address or a network, such as 192.0.2.0/24; not a host name'),
      'must be a list, such as [192.0.2.7, "2001:db8::/32"]',
    )
      .max(1000)
      .default(['127.0.0.0/8', '::1'])
      .describe('Addresses and networks that may read [`/metrics`](monitoring.md) with no credential'),
  })
  .prefault({});

/** Gives the test of whether an address is in one of these networks. */
export function networksOf(written: readonly string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const { address, bits } of written.flatMap((each) => parseNetwork(each) ?? []))
    list.addSubnet(address, bits, familyOf(address));
  return (address) => list.check(address, familyOf(address));
}
