import { readTrustedCas } from '../security/credential.js';
import { ownerOf, parseDn } from '../security/dn.js';
import { ANY_AUDIENCE } from '../security/tokens/claims.js';
import { discoverKeys } from '../security/tokens/discovery.js';
import type { LoadedConfig } from './config/load.js';
import type { Config } from './config/schema.js';
import type { GateParts } from './gate.js';
import type { Live } from './live.js';
import { Traffic } from './policy/traffic.js';
import type { Settings } from './settings.js';

/** DIRAC asks its issuer for the first, and HTCondor's factories for the second. */
export function audiencesOf({ tokens, site, https }: Config): string[] {
  const address = `${site.hostname}:${https.listen.port}`;
  return tokens.audiences ?? [`https://${address}`, address, ANY_AUDIENCE];
}

export const keysOf = ({ trust }: Config, issuer: string) =>
  discoverKeys(issuer, readTrustedCas(trust.certificates));

/** The owner keys of those who have a role. */
export async function readRoles({ config: { users }, using }: LoadedConfig) {
  const ownersOf = (role: 'admins' | 'usageReaders') =>
    using(`users.${role}`, () => new Set(users[role].map((dn) => ownerOf(parseDn(dn)))));
  return { admins: await ownersOf('admins'), usageReaders: await ownersOf('usageReaders') };
}

export function gatePartsOf(
  settings: Live<Settings>,
  { peers, bans, signIns }: Pick<GateParts, 'peers' | 'bans' | 'signIns'>,
): GateParts {
  const traffic = new Traffic(settings.view(({ config }) => config.limits));
  return settings.view(({ config, mapfile, tokens, roles }) => ({
    ...{ peers, bans, traffic, mapfile, tokens, ...roles },
    signIns: config.portal.enabled ? signIns : undefined,
    limitedProxies: config.users.limitedProxies,
  }));
}

/** A site with no issuer does not load jose. */
export async function verifierOf(config: Config, onProblem: (message: string) => void) {
  const { issuers } = config.tokens;
  if (issuers.length === 0) return undefined;
  const { TokenVerifier } = await import('../security/tokens/verifier.js');
  const fetchKeys = (issuer: string) => keysOf(config, issuer);
  return new TokenVerifier({ issuers, audiences: audiencesOf(config), fetchKeys, onProblem });
}
