// A person's certificate and key, from the files that a CA or a browser gives them.
import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { CremaError, messageOf, within } from '../base/errors.js';
import { isoSeconds } from '../base/iso-time.js';
import { decodeText } from '../base/text.js';
import { readCertificate, type Certificate } from './certificate.js';
import { MAX_PEM_BYTES, parseCertificates } from './credential.js';
import { Tag } from './der.js';
import { readBytes } from './files.js';
import { pemBlocks } from './pem.js';
import { readPkcs12, WrongPassphrase, type KeysAndCertificates } from './pkcs12.js';
import { weaknessOf } from './signature.js';

interface UserCertificate {
  /** The user's, then the subordinate CAs that came with it. */
  readonly chain: [Certificate, ...Certificate[]];
  readonly key: KeyObject;
  readonly keyFile: string;
}

type AskPassphrase = (file: string) => Promise<string>;

const refusal = (message: string) => new CremaError('invalid-input', message);

/** Each file is PEM or PKCS #12. `keyFile` is read only if `certFile` holds no key, and `ask` called only if one is locked. */
export async function readUserCertificate(
  certFile: string,
  keyFile: string,
  ask: AskPassphrase,
): Promise<UserCertificate> {
  const { certificates, keys: ownKeys } = await readFile(certFile, ask);
  if (certificates.length === 0) throw refusal(`${certFile} holds no certificate, in PEM or PKCS #12`);
  const source = ownKeys.length > 0 ? certFile : keyFile;
  const keys = ownKeys.length > 0 ? ownKeys : (await readFile(keyFile, ask)).keys;
  if (keys.length === 0) throw refusal(`${source} holds no private key, in PEM or PKCS #12`);

  const all = certificates.map((der) =>
    within('invalid-input', `${certFile}: a certificate is damaged`, () => readCertificate(der)),
  );
  // A browser's backup may hold last year's certificate too.
  const [pair] = all
    .toSorted((a, b) => b.notAfter - a.notAfter)
    .flatMap((user) =>
      keys.filter((key) => new X509Certificate(user.der).checkPrivateKey(key)).map((key) => ({ user, key })),
    );
  if (!pair) throw refusal(`the key in ${source} is not that of the certificate in ${certFile}`);
  const fault = faultOf(pair.user);
  if (fault) throw refusal(`the certificate in ${certFile} ${fault}`);
  return { chain: [pair.user, ...issuersOf(pair.user, all)], key: pair.key, keyFile: source };
}

function faultOf({ ca, notBefore, notAfter, publicKey }: Certificate): string | undefined {
  const weakness = weaknessOf(publicKey);
  if (ca) return "is a CA's; give your own";
  if (Date.now() > notAfter) return `expired at ${isoSeconds(notAfter)}; get a new one from your CA`;
  if (Date.now() < notBefore)
    return `is not valid before ${isoSeconds(notBefore)}; check this machine's clock`;
  return weakness && `has ${weakness}; get a new one from your CA`;
}

/** Up to the root, which a server never takes from a client. */
function issuersOf(child: Certificate, candidates: readonly Certificate[]): Certificate[] {
  const rest = candidates.filter((other) => other !== child && other.subject.text !== other.issuer.text);
  const parent = rest.find(({ subject }) => subject.text === child.issuer.text);
  return parent ? [parent, ...issuersOf(parent, rest)] : [];
}

async function readFile(file: string, ask: AskPassphrase): Promise<KeysAndCertificates> {
  const bytes = readBytes(file, MAX_PEM_BYTES);
  // A SEQUENCE with a long or an open length, as no text begins.
  const isBinary = bytes[0] === Tag.sequence && (bytes[1] ?? 0) >= 0x80;
  const open = isBinary
    ? (passphrase: string) => readPkcs12(bytes, passphrase)
    : pemReader(decodeText(bytes));
  const attempt = (passphrase: string) => {
    try {
      return open(passphrase);
    } catch (error) {
      if (error instanceof WrongPassphrase) return undefined;
      const remedy = isBinary ? '; give PEM, to which openssl pkcs12 or openssl x509 converts it' : '';
      throw refusal(
        `${file} cannot be read as ${isBinary ? 'PKCS #12' : 'PEM'}: ${messageOf(error)}${remedy}`,
      );
    }
  };
  const found = attempt('') ?? attempt(await ask(file));
  if (found) return found;
  throw refusal(`the passphrase does not open ${file}`);
}

const pemReader =
  (text: string) =>
  (passphrase: string): KeysAndCertificates => {
    const block = pemBlocks(text).find(({ label }) => label.endsWith('PRIVATE KEY'));
    // Pasted PEM is often indented, and OpenSSL takes none of that.
    const key = text.replace(/^[ \t]+/gm, '');
    try {
      return {
        certificates: parseCertificates(text),
        keys: block ? [createPrivateKey({ key, passphrase })] : [],
      };
    } catch (error) {
      if (!block?.encrypted) throw error;
      if (/^DEK-Info: (?!AES|DES-EDE3|CAMELLIA|ARIA)/m.test(key))
        throw new Error(
          'its key has an old cipher; convert it with openssl pkey -provider legacy -provider default -aes256',
          { cause: error },
        );
      throw new WrongPassphrase();
    }
  };
