// The claims of the WLCG Common JWT Profile, and of INDIGO IAM's own.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { matchesGlob } from '../../base/glob.js';
import { isoSeconds } from '../../base/iso-time.js';
import { RIGHTS, type TokenIdentity } from '../identity.js';
import { refuse } from '../refusal.js';

export const ANY_AUDIENCE = 'https://wlcg.cern.ch/jwt/v1/any';
/** The profile allows for a slow clock at a token's start, but not at its end. */
const CLOCK_SKEW_MS = 60_000;
const GROUP = /^(\/[a-z\d][\w.-]*)+$/i;

/** Matches the tokens that have all that it names. */
interface TokenMapping {
  readonly subject?: string;
  readonly group?: string;
  readonly account: string;
}

export interface Issuer {
  readonly url: string;
  readonly vo: string;
  readonly map: readonly TokenMapping[];
}

const time = z.number().min(0).max(1e11);
const groups = z.array(z.string().max(1024)).optional();
const claimsSchema = z.object({
  // It goes into logs and line-based records.
  sub: z.string().regex(/^[ -~]{1,255}$/),
  exp: time,
  nbf: time.optional(),
  aud: z.union([z.string(), z.array(z.string())]).default([]),
  scope: z.string().default(''),
  'wlcg.ver': z.string().optional(),
  'wlcg.groups': groups,
  groups,
});

/** A token's own words, fit for a message. */
export const shown = (value: unknown): string => JSON.stringify(value ?? null).slice(0, 300);

export function checkExpiry(expiresAt: number): void {
  if (Date.now() >= expiresAt) refuse(`the token expired at ${isoSeconds(expiresAt)}; get a new one`);
}

/** Who the payload of a token stands for, once its signature has been verified. */
export function identityOf(payload: unknown, issuer: Issuer, audiences: readonly string[]): TokenIdentity {
  const claims = checkClaims(payload, audiences);
  // IAM's own profile leaves out the leading slash.
  const memberships = (claims['wlcg.groups'] ?? claims.groups ?? []).map((name) => name.replace(/^\/?/, '/'));
  const root = `/${issuer.vo}`;
  // An issuer speaks for its own VO alone.
  const fqans = memberships.filter((name) => GROUP.test(name) && `${name}/`.startsWith(`${root}/`));
  const scopes = claims.scope.split(' ');
  const mapping = issuer.map.find(
    ({ subject = claims.sub, group }) =>
      subject === claims.sub && (group === undefined || memberships.some((name) => matchesGlob(group, name))),
  );
  // HTCondor's mapfile has this form. An issuer's URL holds no comma.
  const dn = `${issuer.url},${claims.sub}`;
  return {
    kind: 'token',
    // Stored jobs carry it, so it must never change.
    owner: `token-${createHash('sha256').update(dn).digest('hex')}`,
    dn,
    // APEL takes a job's VO from its FQAN.
    fqans: fqans.length > 0 ? fqans : [root],
    vo: issuer.vo,
    limited: false,
    expiresAt: claims.exp * 1000,
    rights: RIGHTS.filter((right) => scopes.includes(`compute.${right}`)),
    mappedTo: mapping?.account,
  };
}

function checkClaims(payload: unknown, audiences: readonly string[]) {
  const { data: claims, error } = claimsSchema.safeParse(payload);
  if (!claims)
    refuse(`the token's claim ${shown(error.issues[0]?.path[0])} is missing or malformed; tell its issuer`);
  const { exp, nbf = 0, aud, 'wlcg.ver': version = '1.0' } = claims;
  if (!/^1\.\d+$/.test(version))
    refuse(`the token has wlcg.ver ${shown(version)}; get one of version 1 of the WLCG profile`);
  checkExpiry(exp * 1000);
  if (nbf * 1000 > Date.now() + CLOCK_SKEW_MS)
    refuse(`the token is not valid before ${isoSeconds(nbf * 1000)}; wait, or have the clocks checked`);
  const meantFor = [aud].flat();
  if (!meantFor.some((audience) => audiences.includes(audience))) {
    const has = meantFor.length > 0 ? `is for the audience ${shown(aud)}` : 'has no audience';
    refuse(`the token ${has}; get one for ${audiences.join(' or ')}`);
  }
  return claims;
}
