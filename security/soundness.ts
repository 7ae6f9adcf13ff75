// What every signed thing must satisfy, whatever its place in a chain.
import { isoSeconds } from '../base/iso-time.js';
import { CLOCK_SKEW_MS, unknownCritical, type Certificate, type Validity } from './certificate.js';
import { Oid } from './oids.js';
import { refuse } from './refusal.js';
import { brokenHashOf, weaknessOf, type Signed } from './signature.js';

const UNDERSTOOD_EXTENSIONS = [
  Oid.basicConstraints,
  Oid.keyUsage,
  Oid.extendedKeyUsage,
  Oid.subjectAltName,
  Oid.certificatePolicies,
  Oid.proxyCertInfo,
  Oid.vomsAcs,
];

/** How a refusal names a thing, and what it advises. */
export interface Role {
  readonly what: string;
  readonly remedy: string;
}

export function checkValidity({ notBefore, notAfter }: Validity, { what, remedy }: Role, now: number): void {
  if (now > notAfter) refuse(`${what} expired at ${isoSeconds(notAfter)}; ${remedy}`);
  if (now < notBefore - CLOCK_SKEW_MS) {
    refuse(
      `${what} is not valid until ${isoSeconds(notBefore)}, and it is ${isoSeconds(now)} here; check the clocks`,
    );
  }
}

export function checkHash(signed: Signed, { what, remedy }: Role): void {
  const hash = brokenHashOf(signed);
  if (hash) refuse(`${what} is signed with ${hash}, which can be forged; ${remedy}`);
}

export function checkCertificate(certificate: Certificate, role: Role, now: number): void {
  checkValidity(certificate, role, now);
  const weakness = weaknessOf(certificate.publicKey);
  if (weakness) refuse(`${role.what} has ${weakness}; ${role.remedy}`);
  const unknown = unknownCritical(certificate.extensions, UNDERSTOOD_EXTENSIONS);
  if (unknown) refuse(`${role.what} has the unsupported critical extension ${unknown}; ${role.remedy}`);
}
