import { statSync } from 'node:fs';
import { isIP } from 'node:net';
import { messageOf } from '../../base/errors.js';
import { isoSeconds } from '../../base/iso-time.js';
import { validateCaPath } from '../../security/ca-path.js';
import { CLOCK_SKEW_MS, type Certificate, readChain } from '../../security/certificate.js';
import { parseCertificates } from '../../security/credential.js';
import { revokes } from '../../security/crl.js';
import { Oid } from '../../security/oids.js';
import { shellWord } from '../../jdl/shell.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';
import { RENEWAL_MS } from './trust.js';

const RENEW = 'get a new host certificate; a running server picks it up';

function validityOf({ notBefore, notAfter }: Certificate, file: string): Finding {
  const now = Date.now();
  if (now > notAfter) return failure(`${file} expired at ${isoSeconds(notAfter)}`, RENEW);
  if (now < notBefore - CLOCK_SKEW_MS)
    return failure(`${file} is not valid until ${isoSeconds(notBefore)}`, "check this machine's clock");
  if (now > notAfter - RENEWAL_MS) return warning(`${file} expires at ${isoSeconds(notAfter)}`, RENEW);
  return ok(`${file} is valid until ${isoSeconds(notAfter)}`);
}

export async function* checkHostCertificate(site: Site): AsyncGenerator<Finding> {
  const { cert, certificate } = await site.host();
  const { https, site: own } = site.config;
  const [leaf, ...sent] = readChain(parseCertificates(cert));
  const validity = validityOf(leaf, https.cert);
  yield validity;

  const matched = isIP(own.hostname)
    ? certificate.checkIP(own.hostname)
    : certificate.checkHost(own.hostname);
  yield matched === undefined
    ? failure(
        `it is for ${certificate.subjectAltName ?? leaf.subject.text}, and site.hostname is ${own.hostname}`,
        'set site.hostname to a name in the certificate, or get one for that name',
      )
    : ok(`it is for ${own.hostname}, and the key matches`);
  if (leaf.purposes && !leaf.purposes.includes(Oid.serverAuth))
    yield failure('its extended key usage lacks serverAuth, so clients refuse it', RENEW);
  if (statSync(https.key).mode & 0o007)
    yield warning(`${https.key} is open to all accounts`, `chmod 600 ${shellWord(https.key)}`);

  if (validity.status === 'failure') return;
  const { store } = await site.trust();
  if (store.authoritiesNamed(leaf.issuer).some(({ crl }) => crl && revokes(crl, leaf))) {
    yield failure(`"${leaf.issuer.text}" has revoked it`, RENEW);
    return;
  }
  try {
    validateCaPath(leaf, { what: 'it', remedy: RENEW }, sent, store, Date.now());
    yield ok(`it was issued by the trusted CA "${leaf.issuer.text}"`);
  } catch (error) {
    // Only a warning, since clients may trust other CAs than the site does. The refusal's own remedy is for users.
    yield warning(
      `clients with this site's CAs cannot verify it: ${messageOf(error).replace(/; [^;]*$/, '')}`,
      `append any intermediate CAs to ${https.cert}, and see that the root CA and its CRL are in trust.certificates`,
    );
  }
}
