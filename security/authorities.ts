// Reads a trust directory: HASH.0 is a CA, and HASH.r0, HASH.namespaces and HASH.signing_policy go with it.
import { join } from 'node:path';
import { CremaError, within } from '../base/errors.js';
import { readCertificate, type Certificate } from './certificate.js';
import { CA_FILE, readCaFile } from './credential.js';
import { isCrlOf, type Crl, type CrlReader } from './crl.js';
import { listFolder, orFault } from './files.js';
import { readPolicy, type Policy } from './namespaces.js';

const CRL_FILE = /^[0-9a-f]{8}\.r\d+$/;
const POLICY_FILE = /^[0-9a-f]{8}\.(namespaces|signing_policy)$/;

/** A CA, with what the trust directory says about it. */
export interface Authority {
  readonly certificate: Certificate;
  readonly policies: readonly Policy[];
  /** The newest of its CRLs. */
  readonly crl?: Crl;
  /** What is wrong with one of its files. While anything is, nothing that it signed is accepted. */
  readonly fault?: string;
}

/** The names of the files that matter in a trust directory. */
export function listTrustFiles(dir: string): string[] {
  return listFolder(dir).filter((name) => [CA_FILE, CRL_FILE, POLICY_FILE].some((kind) => kind.test(name)));
}

const hashOf = (name: string) => name.slice(0, name.indexOf('.'));
const isFault = (result: unknown) => result instanceof CremaError;

export function readAuthorities(
  dir: string,
  names: readonly string[],
  crlReader: CrlReader,
): { authorities: Authority[]; problems: string[] } {
  const problems: string[] = [];
  // IGTF installs each CA under two hashes, those of OpenSSL 0.9 and 1.0, and the files of both count.
  const found = new Map<string, { certificate: Certificate; files: (Crl | Policy | CremaError)[] }>();

  for (const hash of new Set(names.map(hashOf))) {
    const paths = (kind: RegExp) =>
      names.filter((name) => name.startsWith(hash) && kind.test(name)).map((name) => join(dir, name));
    const results = paths(CA_FILE).map((file) => orFault(() => readCas(file)));
    problems.push(...results.filter(isFault).map(({ message }) => `${message}; that CA is not trusted`));
    const cas = results.flatMap((result) => (isFault(result) ? [] : result));
    if (cas.length === 0) {
      problems.push(...paths(CRL_FILE).map((file) => `${file} is not used, as its CA is not installed`));
      continue;
    }

    const crls = paths(CRL_FILE).map((file) => orFault(() => crlReader.read(file, cas)));
    for (const certificate of cas) {
      const id = certificate.der.toString('base64');
      const files = [
        ...(found.get(id)?.files ?? []),
        ...crls.filter((crl) => isFault(crl) || isCrlOf(crl, certificate)),
        ...paths(POLICY_FILE).map((file) => orFault(() => readPolicy(file, certificate.subject))),
      ];
      found.set(id, { certificate, files });
    }
  }

  const authorities = [...found.values()].map(({ certificate, files }) => ({
    certificate,
    policies: files.filter((file) => 'rules' in file),
    crl: files.filter((file) => 'thisUpdate' in file).sort((a, b) => b.thisUpdate - a.thisUpdate)[0],
    fault: files.find(isFault)?.message,
  }));
  for (const { certificate, fault } of authorities) {
    if (fault) problems.push(`${fault}; until it is mended, CA "${certificate.subject.text}" is not trusted`);
  }
  return { authorities, problems };
}

function readCas(file: string): Certificate[] {
  return readCaFile(file).map((der) => {
    const certificate = within('invalid-input', file, () => readCertificate(der));
    if (!certificate.ca) throw new CremaError('invalid-input', `${file} is not a CA certificate`);
    return certificate;
  });
}
