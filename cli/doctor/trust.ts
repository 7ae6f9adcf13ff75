import { basename, dirname } from 'node:path';
import { counted } from '../../base/counted.js';
import { CremaError } from '../../base/errors.js';
import { isoSeconds } from '../../base/iso-time.js';
import { listed } from '../../base/listed.js';
import { DAY_MS } from '../../base/units.js';
import type { Authority } from '../../security/authorities.js';
import { listLscFiles, readLscFiles } from '../../security/vomsdir.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

/** Time enough to get a new certificate. */
export const RENEWAL_MS = 30 * DAY_MS;

const UPDATE_CAS = 'update the CA bundle, or remove what is no longer in use';
const FETCH_CRLS = 'run fetch-crl now, and every six hours';

const nameOf = ({ certificate }: Authority) => `"${certificate.subject.text}"`;
const isCurrent = ({ certificate }: Authority) => certificate.notAfter > Date.now();
const withTime = (cas: readonly Authority[], timeOf: (ca: Authority) => number) =>
  listed(cas.map((ca) => `${nameOf(ca)} (${isoSeconds(timeOf(ca))})`));

export async function* checkCas(site: Site): AsyncGenerator<Finding> {
  const { authorities, problems } = await site.trust();
  const { certificates } = site.config.trust;
  for (const problem of problems) {
    // A CRL that outlived its CA stops nobody.
    yield (problem.endsWith('not trusted') ? failure : warning)(problem, UPDATE_CAS);
  }
  const usable = authorities.filter((ca) => isCurrent(ca) && ca.fault === undefined);
  yield usable.length > 0
    ? ok(`${counted(usable.length, 'CA')} in ${certificates}`)
    : failure(`no CA in ${certificates} can be used, so every user is refused`, UPDATE_CAS);

  const endOf = ({ certificate }: Authority) => certificate.notAfter;
  const expired = authorities.filter((ca) => !isCurrent(ca));
  if (expired.length > 0) yield warning(`expired: ${withTime(expired, endOf)}`, UPDATE_CAS);
  const expiring = usable.filter((ca) => endOf(ca) < Date.now() + RENEWAL_MS);
  if (expiring.length > 0) yield warning(`soon to expire: ${withTime(expiring, endOf)}`, UPDATE_CAS);
}

export async function* checkCrls(site: Site): AsyncGenerator<Finding> {
  const cas = (await site.trust()).authorities.filter((ca) => isCurrent(ca) && ca.fault === undefined);
  if (cas.length === 0) yield { status: 'skipped', message: 'no CA can be used' };
  const lacking = cas.filter(({ crl }) => !crl);
  if (lacking.length > 0) {
    const of = `there is no CRL of ${listed(lacking.map(nameOf))}`;
    yield site.config.trust.requireCrl
      ? failure(`${of}, and trust.requireCrl refuses their users`, FETCH_CRLS)
      : warning(`${of}, so revoked certificates are accepted`, FETCH_CRLS);
  }

  const dueOf = ({ crl }: Authority) => crl?.nextUpdate ?? NaN;
  const now = Date.now();
  const stale = cas.filter((ca) => dueOf(ca) < now);
  if (stale.length > 0)
    yield failure(
      `users are refused while these CAs' CRLs are out of date: ${withTime(stale, dueOf)}`,
      FETCH_CRLS,
    );
  const due = cas.filter((ca) => dueOf(ca) >= now && dueOf(ca) < now + DAY_MS);
  if (due.length > 0)
    yield warning(`these CAs' CRLs run out within a day: ${withTime(due, dueOf)}`, FETCH_CRLS);
  const fresh = cas.filter((ca) => dueOf(ca) >= now + DAY_MS);
  if (fresh.length > 0) yield ok(`${counted(fresh.length, 'CRL')} up to date`);
}

export async function* checkVomsdir(site: Site): AsyncGenerator<Finding> {
  const { vomsdir } = site.config.trust;
  const files = readLscFiles(listLscFiles(vomsdir));
  for (const lsc of files.values()) {
    if (lsc instanceof CremaError) yield failure(lsc.message, "take the two lines from the VO's ID card");
  }

  const { store } = await site.trust();
  const trusted = new Set<string>();
  for (const [name, lsc] of files) {
    if (lsc instanceof CremaError) continue;
    if (lsc.some(([, ...cas]) => cas.some((ca) => store.authoritiesNamed(ca).length > 0)))
      trusted.add(dirname(name));
    else {
      yield warning(
        `the CA of ${basename(name, '.lsc')}, a VOMS server of ${dirname(name)}, is not trusted: "${lsc[0]?.[1]?.text ?? ''}"`,
        `install that CA, or update ${vomsdir}/${name}`,
      );
    }
  }
  if (trusted.size > 0) yield ok(`${counted(trusted.size, 'VO')} trusted: ${listed([...trusted])}`);

  const add = `write the DNs of each VOMS server and its CA in ${vomsdir}/VO/HOST.lsc`;
  const mapped = (await site.mappings()).filter(({ kind }) => kind === 'fqan');
  const vos = new Set(mapped.map(({ pattern }) => pattern.split('/')[1] ?? ''));
  const untrusted = [...vos].filter((vo) => !trusted.has(vo) && !/[*?]/.test(vo));
  if (untrusted.length > 0)
    yield failure(`the grid-mapfile maps ${listed(untrusted)}, of which no VOMS server is trusted`, add);
  else if (files.size === 0)
    yield warning(
      `${vomsdir} has no readable .lsc file, so every proxy with VOMS attributes is refused`,
      add,
    );
}
