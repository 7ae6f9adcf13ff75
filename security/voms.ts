import { CremaError, within } from '../base/errors.js';
import { readAttributeCertificates, type AttributeCertificate } from './attribute-certificate.js';
import { validateCaPath, type CaPath } from './ca-path.js';
import { unknownCritical, type Certificate } from './certificate.js';
import { Oid } from './oids.js';
import { refuse } from './refusal.js';
import { isSignedBy } from './signature.js';
import { checkHash, checkValidity } from './soundness.js';
import type { TrustStore } from './trust-store.js';
import { lscName } from './vomsdir.js';

/** What one VO has said of the user, verified. Times are Unix milliseconds. */
interface Membership {
  readonly vo: string;
  readonly fqans: readonly string[];
  readonly notAfter: number;
  /** When the certificates or CRLs behind the VOMS server run out. */
  readonly goodUntil: number;
}

/** Verifies the attribute certificates of the proxy nearest the leaf that has any. One bad one refuses all. */
export function verifyMemberships(
  proxies: readonly Certificate[],
  user: Certificate,
  trust: TrustStore,
  now: number,
): Membership[] {
  const carrier = proxies.find(({ extensions }) => extensions.has(Oid.vomsAcs));
  if (!carrier) return [];
  const acs = within('unauthenticated', "cannot read the proxy's VOMS attributes", () =>
    readAttributeCertificates(carrier),
  );
  return (acs ?? []).map((ac) => {
    const { goodUntil } = verifySigner(ac, trust, now);
    checkClaims(ac, user, trust.hostname, now);
    return { vo: ac.vo, fqans: ac.fqans, notAfter: ac.notAfter, goodUntil };
  });
}

const roleOf = ({ vo }: AttributeCertificate) => ({
  what: `the attribute certificate of VO ${vo}`,
  remedy: `make a new proxy with voms-proxy-init -voms ${vo}`,
});

function verifySigner(ac: AttributeCertificate, trust: TrustStore, now: number): CaPath {
  const file = lscName(ac.vo, ac.host);
  const lsc = trust.lscOf(ac.vo, ac.host);
  if (!lsc) {
    refuse(
      `VO ${ac.vo} at ${ac.host} is not trusted here, as vomsdir has no readable ${file}; ` +
        'ask the site to add it, or use a proxy without this VO',
    );
  }
  if (lsc instanceof CremaError)
    refuse(`VO ${ac.vo} is out of service: ${lsc.message}; ask the site to mend it`);

  const [signer, ...sent] = ac.signers;
  const server = { what: `VOMS server "${signer.subject.text}"`, remedy: `tell the managers of VO ${ac.vo}` };
  const path = validateCaPath(signer, server, sent, trust, now);
  if (!lsc.some((names) => names.every(({ key }, index) => key === path.certificates[index]?.subject.key))) {
    refuse(
      `${server.what}, issued by "${signer.issuer.text}", is not listed in ${file}; ` +
        'if the VO has changed its server, ask the site to update that file',
    );
  }
  const role = roleOf(ac);
  if (ac.issuer.key !== signer.subject.key || !isSignedBy(ac, signer.publicKey)) {
    refuse(`${role.what} was not signed by ${server.what}; ${role.remedy}`);
  }
  checkHash(ac, role);
  return path;
}

function checkClaims(ac: AttributeCertificate, user: Certificate, hostname: string, now: number): void {
  const role = roleOf(ac);
  const fail = (fault: string) => refuse(`${role.what} ${fault}; ${role.remedy}`);
  // VOMS names the holder by subject, and RFC 5755 by issuer.
  const { name, serial } = ac.holder;
  if (serial !== user.serial || ![user.subject.key, user.issuer.key].includes(name.key)) {
    fail(`is held by another certificate ("${name.text}", serial ${serial.toUpperCase()})`);
  }
  checkValidity(ac, role, now);

  const foreign = ac.fqans.find((fqan) => !`${fqan}/`.startsWith(`/${ac.vo}/`));
  if (foreign) fail(`has the FQAN ${foreign}, which is not of that VO`);
  if (ac.targets?.every((target) => target.toLowerCase() !== hostname.toLowerCase())) {
    fail(`is meant only for [${ac.targets.join(', ')}], and this is ${hostname}`);
  }
  const unknown = unknownCritical(ac.extensions, [Oid.targets, Oid.vomsSigners, Oid.noRevocation]);
  if (unknown) fail(`has the unsupported critical extension ${unknown}`);
}
