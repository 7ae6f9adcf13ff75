// RFC 5280: from a user's or a VOMS server's certificate up to a root in the trust directory.
import { isoSeconds } from '../base/iso-time.js';
import type { Authority } from './authorities.js';
import { firstExpiry, KeyUsage, type Certificate } from './certificate.js';
import { revokes } from './crl.js';
import { violatedPolicy } from './namespaces.js';
import { refuse } from './refusal.js';
import { isSignedBy } from './signature.js';
import { checkCertificate, checkHash, type Role } from './soundness.js';
import type { TrustStore } from './trust-store.js';

const MAX_CAS = 10;

export interface CaPath {
  /** The end entity, then its CAs up to the root. */
  readonly certificates: readonly Certificate[];
  /** When the first of these certificates or of their CRLs runs out, in Unix milliseconds. */
  readonly goodUntil: number;
}

/** Validates `entity`. Of the certificates `sent` with it, subordinate CAs may be used, and roots never are. */
export function validateCaPath(
  entity: Certificate,
  role: Role,
  sent: readonly Certificate[],
  trust: TrustStore,
  now: number,
): CaPath {
  const cas = findCas(entity, role, sent, trust, now);
  // From the root down, so that the cause named is the one that would remain if the others were mended.
  for (const [level, ca] of [...cas.entries()].reverse()) {
    const subordinate = cas[level - 1]?.certificate;
    const issued = subordinate ?? entity;
    const issuedRole = subordinate ? caRole(subordinate) : role;
    checkCa(ca, level, now);
    checkHash(issued, issuedRole);
    checkRevocation(issued, issuedRole, ca, trust, now);
    checkNamespace(issued, issuedRole, cas.slice(level));
  }
  if (entity.ca) refuse(`${role.what} is a CA certificate; ${role.remedy}`);
  checkCertificate(entity, role, now);

  const certificates = [entity, ...cas.map(({ certificate }) => certificate)];
  const nextUpdates = cas.map(({ crl }) => crl?.nextUpdate ?? Infinity);
  return { certificates, goodUntil: Math.min(firstExpiry(certificates), ...nextUpdates) };
}

function caRole({ subject }: Certificate): Role {
  return { what: `CA "${subject.text}"`, remedy: 'ask the site to update its CAs, or use another CA' };
}

/** Follows signatures upwards. A CA in the trust directory goes before any of the same name that was sent. */
function findCas(
  entity: Certificate,
  role: Role,
  sent: readonly Certificate[],
  trust: TrustStore,
  now: number,
): Authority[] {
  const cas: Authority[] = [];
  const isCurrent = ({ certificate }: Authority) =>
    certificate.notBefore <= now && now <= certificate.notAfter;
  for (let child = entity; cas.length < MAX_CAS;) {
    const named = trust.authoritiesNamed(child.issuer);
    const signers = named.filter(({ certificate }) => isSignedBy(child, certificate.publicKey));
    const trusted = signers.find(isCurrent) ?? signers[0];
    if (trusted && isSelfIssued(trusted.certificate)) return [...cas, trusted];

    const { what } = child === entity ? role : caRole(child);
    if (!trusted && named.length > 0) {
      refuse(
        `${what} was not signed by the trusted CA "${child.issuer.text}", but by another key under that name; ` +
          'ask the site to update its CAs, or use another CA',
      );
    }
    const ca = trusted ?? { certificate: sentIssuer(child, what, sent), policies: [] };
    cas.push(ca);
    child = ca.certificate;
  }
  return refuse(`${role.what} has more than ${MAX_CAS} CAs above it, or they form a loop`);
}

const isSelfIssued = ({ subject, issuer }: Certificate) => subject.key === issuer.key;

function sentIssuer(child: Certificate, what: string, sent: readonly Certificate[]): Certificate {
  const issuer = sent.find(({ subject }) => subject.key === child.issuer.key);
  if (!issuer?.ca || isSelfIssued(issuer)) {
    refuse(
      `${what} was issued by "${child.issuer.text}", which is not a trusted CA; ` +
        'use a certificate from a CA that the site trusts, or ask the site to install yours',
    );
  }
  if (!isSignedBy(child, issuer.publicKey)) {
    refuse(`${what} was not signed by the CA "${issuer.subject.text}" sent with it; send the right chain`);
  }
  return issuer;
}

function checkCa({ certificate, fault }: Authority, casBelow: number, now: number): void {
  const role = caRole(certificate);
  if (fault) refuse(`${role.what} is out of service: ${fault}; ask the site to mend that file`);
  checkCertificate(certificate, role, now);
  if (!(certificate.keyUsage & KeyUsage.keyCertSign)) {
    refuse(`the key usage of ${role.what} does not let it sign certificates; ${role.remedy}`);
  }
  if (casBelow > (certificate.ca?.maxBelow ?? 0)) {
    refuse(`the path length of ${role.what} allows fewer than the ${casBelow} CAs below it; ${role.remedy}`);
  }
}

function checkRevocation(
  issued: Certificate,
  role: Role,
  ca: Authority,
  trust: TrustStore,
  now: number,
): void {
  const { what } = caRole(ca.certificate);
  const remedy = 'ask the site to run fetch-crl';
  if (!ca.crl) {
    if (trust.requireCrl) refuse(`${what} has no CRL here, and the site requires one; ${remedy}`);
    return;
  }
  if (revokes(ca.crl, issued)) {
    refuse(
      `${role.what} (serial ${issued.serial.toUpperCase()}) has been revoked by ${what}; ${role.remedy}`,
    );
  }
  if (now > ca.crl.nextUpdate) {
    refuse(`the CRL of ${what} has been out of date since ${isoSeconds(ca.crl.nextUpdate)}; ${remedy}`);
  }
}

function checkNamespace(issued: Certificate, role: Role, cas: readonly Authority[]): void {
  const issuers = cas.map(({ certificate, policies }) => ({ name: certificate.subject, policies }));
  const policy = violatedPolicy(issued.subject, issuers);
  if (policy) {
    refuse(
      `${role.what} is outside the namespace of CA "${issued.issuer.text}" (${policy.file}); ${role.remedy}`,
    );
  }
}
