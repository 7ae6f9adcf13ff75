import { BanList } from '../security/ban-list.js';
import { readTrustedCas } from '../security/credential.js';
import { ownerOf, parseDn } from '../security/dn.js';
import { ANY_AUDIENCE } from '../security/tokens/claims.js';
import { discoverKeys } from '../security/tokens/discovery.js';
import type { LoadedConfig } from './config/load.js';
import type { Config } from './config/schema.js';
import { Gate, type GateParts } from './gate.js';
import { Traffic } from './policy/traffic.js';
import { SignIns } from './portal/sign-ins.js';

/** DIRAC asks its issuer for the first, and HTCondor's factories for the second. */
export function audiencesOf({ tokens, site, https }: Config): string[] {
  const address = `${site.hostname}:${https.listen.port}`;
  return tokens.audiences ?? [`https://${address}`, address, ANY_AUDIENCE];
}

export const keysOf = ({ trust }: Config, issuer: string) =>
  discoverKeys(issuer, readTrustedCas(trust.certificates));

export async function createGate(
  { config, using }: LoadedConfig,
  parts: Pick<GateParts, 'peers' | 'mapfile'>,
  onProblem: (message: string) => void,
): Promise<{ gate: Gate; bans?: BanList; signIns: SignIns }> {
  const { banFile, limitedProxies, ...users } = config.users;
  const ownersOf = (role: 'admins' | 'usageReaders') =>
    using(`users.${role}`, () => new Set(users[role].map((dn) => ownerOf(parseDn(dn)))));
  const bans =
    banFile === undefined ? undefined : await using('users.banFile', () => new BanList(banFile, onProblem));
  const signIns = new SignIns(config.portal);
  const gate = new Gate({
    ...parts,
    tokens: await verifierOf(config, onProblem),
    bans,
    signIns: config.portal.enabled ? signIns : undefined,
    traffic: new Traffic(config.limits),
    limitedProxies,
    admins: await ownersOf('admins'),
    usageReaders: await ownersOf('usageReaders'),
  });
  return { gate, bans, signIns };
}

/** A site with no issuer does not load jose. */
async function verifierOf(config: Config, onProblem: (message: string) => void) {
  const { issuers } = config.tokens;
  if (issuers.length === 0) return undefined;
  const { TokenVerifier } = await import('../security/tokens/verifier.js');
  const fetchKeys = (issuer: string) => keysOf(config, issuer);
  return new TokenVerifier({ issuers, audiences: audiencesOf(config), fetchKeys, onProblem });
}
