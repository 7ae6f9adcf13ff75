// A small grid PKI for trying Crema out. The keys of the CA and the VOMS server are never written down.
import { createHash, createPublicKey } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { CremaError } from '../base/errors.js';
import { CLOCK_SKEW_MS, KeyUsage, readCertificate, type Validity } from './certificate.js';
import { formatProxyFile } from './credential.js';
import { Der, Tag } from './der.js';
import { parseDn } from './dn.js';
import { element, oid, sequence, text, TRUE } from './encode.js';
import { authorityKeyId, issueAc, issueEmptyCrl, subjectKeyId, vomsExtension } from './issue-statements.js';
import { encodeDn, extension, issueCertificate, issueProxy, keyUsage, type Issuer } from './issue.js';
import { newEcKey, newRsaKey } from './keys.js';
import { Oid } from './oids.js';
import { certificatesToPem, toPem } from './pem.js';

const BASE_DN = '/O=Crema/OU=Throwaway';
const CA_DN = `${BASE_DN}/CN=Throwaway CA`;
const VOMS_HOST = 'voms.localhost';
const VOMS_DN = `${BASE_DN}/OU=Hosts/CN=${VOMS_HOST}`;
const DEFAULT_USERS = [{ name: 'Demo User', fqans: ['/demo/Role=NULL/Capability=NULL'] }];

const purposes = (...ids: string[]) => extension(Oid.extendedKeyUsage, sequence(...ids.map(oid)));
const END_ENTITY = [
  extension(Oid.basicConstraints, sequence(), { critical: true }),
  keyUsage(KeyUsage.digitalSignature),
];
const PROFILES = {
  ca: [
    extension(Oid.basicConstraints, sequence(TRUE), { critical: true }),
    keyUsage(KeyUsage.keyCertSign | KeyUsage.cRLSign),
  ],
  user: [...END_ENTITY, purposes(Oid.clientAuth)],
  voms: [...END_ENTITY, purposes(Oid.serverAuth)],
  host: (hostname: string) => [
    ...END_ENTITY,
    purposes(Oid.serverAuth, Oid.clientAuth),
    extension(
      Oid.subjectAltName,
      sequence(
        ...[...new Set([hostname, 'localhost'])].map((name) => text(Tag.dnsName, name)),
        element(Tag.ipAddress, Buffer.of(127, 0, 0, 1)),
      ),
    ),
  ],
};

interface ThrowawayUser {
  /** The CN. */
  readonly name: string;
  readonly fqans?: readonly string[];
}

/** Absolute paths, apart from the users' names and DNs. */
export interface ThrowawayPki {
  readonly certificates: string;
  readonly vomsdir: string;
  readonly hostCert: string;
  readonly hostKey: string;
  readonly users: { name: string; dn: string; proxy: string }[];
}

type Entity = Issuer & { readonly certificate: Buffer };

/** Makes a CA, a host certificate for `hostname` and localhost, a VOMS server and a proxy per user in `dir`, good for `hours`. */
export async function createThrowawayPki(
  dir: string,
  {
    users = DEFAULT_USERS,
    hours = 24,
    hostname = 'localhost',
  }: { readonly users?: readonly ThrowawayUser[]; readonly hours?: number; readonly hostname?: string } = {},
): Promise<ThrowawayPki> {
  const vos = new Set(users.flatMap(({ fqans = [] }) => fqans.map(voOf)));
  const validity = { notBefore: Date.now() - CLOCK_SKEW_MS, notAfter: Date.now() + hours * 3_600_000 };
  const ca = await newEntity(CA_DN, PROFILES.ca, validity);
  const host = await newEntity(`${BASE_DN}/OU=Hosts/CN=${hostname}`, PROFILES.host(hostname), validity, ca);
  const voms = await newEntity(VOMS_DN, PROFILES.voms, validity, ca);

  const write = (name: string, content: string, mode = 0o644) =>
    replaceFile(resolve(dir, name), content, mode);
  const hashed = `certificates/${subjectHash(CA_DN)}`;
  await write(`${hashed}.0`, certificatesToPem([ca.certificate]));
  await write(`${hashed}.r0`, toPem('X509 CRL', issueEmptyCrl(ca, validity)));
  await write(`${hashed}.namespaces`, `TO Issuer SELF PERMIT Subject "${BASE_DN}/.*"\n`);
  await write(
    `${hashed}.signing_policy`,
    `access_id_CA X509 '${CA_DN}'\npos_rights globus CA:sign\ncond_subjects globus '"${BASE_DN}/*"'\n`,
  );
  await mkdir(resolve(dir, 'vomsdir'), { recursive: true });
  for (const vo of vos) await write(`vomsdir/${vo}/${VOMS_HOST}.lsc`, `${VOMS_DN}\n${CA_DN}\n`);

  const addUser = async ({ name, fqans = [] }: ThrowawayUser, index: number) => {
    const dn = `${BASE_DN}/OU=Users/CN=${name}`;
    const user = await newEntity(dn, PROFILES.user, validity, ca);
    const proxyFile = await newProxyFile(user, fqans, voms, validity);
    return { name, dn, proxy: await write(`proxy-${index + 1}.pem`, proxyFile, 0o600) };
  };
  return {
    certificates: resolve(dir, 'certificates'),
    vomsdir: resolve(dir, 'vomsdir'),
    hostCert: await write('host.pem', certificatesToPem([host.certificate])),
    hostKey: await write('host.key', host.key.export({ type: 'pkcs8', format: 'pem' }).toString(), 0o600),
    users: await Promise.all(users.map(addUser)),
  };
}

/** Without a `ca`, it signs itself. */
async function newEntity(dn: string, profile: Buffer[], validity: Validity, ca?: Issuer): Promise<Entity> {
  const self = { name: encodeDn(parseDn(dn)), key: await newEcKey() };
  const extensions = [...profile, subjectKeyId(self.key), authorityKeyId(ca ?? self)];
  const fields = { ...validity, subject: self.name, publicKey: createPublicKey(self.key), extensions };
  return { ...self, certificate: issueCertificate(ca ?? self, fields) };
}

async function newProxyFile(user: Entity, fqans: readonly string[], voms: Entity, validity: Validity) {
  const acs = [...new Set(fqans.map(voOf))].map((vo) =>
    issueAc(voms, {
      ...validity,
      holder: readCertificate(user.certificate),
      authority: `${vo}://${VOMS_HOST}:15000`,
      fqans: fqans.filter((fqan) => voOf(fqan) === vo),
    }),
  );
  const key = await newRsaKey();
  const extensions = acs.length > 0 ? [vomsExtension(acs)] : [];
  const proxy = issueProxy(user, {
    ...validity,
    publicKey: createPublicKey(key),
    limited: false,
    extensions,
  });
  return formatProxyFile([proxy, user.certificate], key);
}

function voOf(fqan: string): string {
  const vo = /^\/(\w[\w.-]*)(\/|$)/.exec(fqan)?.[1];
  if (!vo) throw new CremaError('invalid-input', `"${fqan}" is not an FQAN, such as /demo/Role=pilot`);
  return vo;
}

/** As `openssl x509 -subject_hash`, for an ASCII name with single spaces. */
function subjectHash(dn: string): string {
  const canonical = Der.parse(encodeDn(parseDn(dn.toLowerCase()))).content();
  return createHash('sha1').update(canonical).digest().subarray(0, 4).reverse().toString('hex');
}

/** A file that is already there would keep its mode. */
async function replaceFile(file: string, content: string, mode: number): Promise<string> {
  await mkdir(dirname(file), { recursive: true });
  await rm(file, { force: true });
  await writeFile(file, content, { mode, flag: 'wx' });
  return file;
}
