import { join } from 'node:path';
import { within } from '../../../dist/base/errors.js';
import { readAttributeCertificates } from '../../../dist/security/attribute-certificate.js';
import { BanList } from '../../../dist/security/ban-list.js';
import { readChain } from '../../../dist/security/certificate.js';
import { parseCertificates } from '../../../dist/security/credential.js';
import { CrlReader } from '../../../dist/security/crl.js';
import { parseDn } from '../../../dist/security/dn.js';
import { GridMapfile } from '../../../dist/security/grid-mapfile.js';
import { readPolicy } from '../../../dist/security/namespaces.js';
import { certificatesToPem, pemBlocks } from '../../../dist/security/pem.js';
import { readPkcs12 } from '../../../dist/security/pkcs12.js';
import { readLscFiles } from '../../../dist/security/vomsdir.js';
import { asTlv, ofBytes, ofFile, ofText, recorded, withFiles } from './kinds.js';

// Recorded, since keys cannot be made from a seed. Nothing here looks at the clock.
const [proxy, user, ca, crl, , pkcs12] = pemBlocks(recorded('test/fuzz/parsers/pki.pem')).map(
  ({ der }) => der,
);
const authorities = readChain([ca]);
const [{ subject }] = authorities;
const DN = String.raw`/DC=org/O=J\xC3\xBCl\/ich/CN=Alice Tester+UID=7/Email=a@example.org`;

/** Without the check of signatures, which would keep damage from the attribute certificates. */
const readVoms = (der) =>
  within('unauthenticated', 'chain', () => readChain([der]).map(readAttributeCertificates));

const readLsc = (bytes) =>
  withFiles({ 'voms.lsc': bytes }, (folder) => {
    const [lsc] = readLscFiles([join(folder, 'voms.lsc')]).values();
    if (lsc instanceof Error) throw lsc;
  });

export const SECURITY = {
  "a certificate's DER": asTlv(ofBytes(readVoms, proxy, user, ca)),
  "a CRL's DER": asTlv(ofFile('ca.r0', (file) => new CrlReader().read(file, authorities), crl)),
  PEM: ofText(parseCertificates, certificatesToPem([user, ca])),
  'PKCS #12': asTlv(ofBytes((bytes) => within('invalid-input', 'file', () => readPkcs12(bytes, '')), pkcs12)),
  'a DN': ofText(parseDn, DN),
  'the grid-mapfile': ofFile(
    'grid-mapfile',
    (file) => new GridMapfile(file),
    `# note\n"${DN}" alice,other # note\n/vo/Role=pilot .pilot\n"/DC=org/CN=*" guest\n`,
  ),
  'the ban list': ofFile(
    'bans',
    (file) => new BanList(file),
    `"${DN}" # note\n/vo/Role=NULL\nhttps://iam.example.org/ , a-*\n/DC=org/CN=*\n`,
  ),
  'a namespaces file': ofFile(
    'ca.namespaces',
    (file) => readPolicy(file, subject),
    `# note\nTO Issuer SELF \\\n PERMIT Subject "/O=Crema/.*"\nTO Issuer "${DN}" DENY Subject "/O=(a|b)"\n`,
  ),
  'a signing policy': ofFile(
    'ca.signing_policy',
    (file) => readPolicy(file, subject),
    `access_id_CA X509 '${subject.text}'\npos_rights globus CA:sign\ncond_subjects globus '"/O=Crema/*" "/O=b/*"'\n`,
  ),
  'an .lsc file': ofBytes(readLsc, `${DN}\n"${subject.text}"\n------ NEXT CHAIN ------\n/CN=a\n/CN=b\n`),
};
