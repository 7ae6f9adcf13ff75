import { CremaError } from '../base/errors.js';

interface PemBlock {
  readonly label: string;
  /** Whether it holds a key that needs a passphrase, in either of OpenSSL's formats. */
  readonly encrypted: boolean;
  readonly der: Buffer;
}

/** The blocks of a PEM text. What stands between them, such as `openssl x509 -text` prints, is commentary. */
export function pemBlocks(text: string): PemBlock[] {
  return text
    .split('-----BEGIN ')
    .slice(1)
    .map((block) => {
      const label = /^([A-Z0-9 ]{1,40})-----/.exec(block)?.[1];
      if (!label) throw new CremaError('invalid-input', 'a PEM block has a damaged BEGIN line');
      const end = block.indexOf(`-----END ${label}-----`);
      if (end < 0) throw new CremaError('invalid-input', `a ${label} block is cut short: it has no END line`);
      const body = block.slice(label.length + '-----'.length, end);
      const encrypted = label.startsWith('ENCRYPTED') || body.includes('Proc-Type: 4,ENCRYPTED');
      if (!encrypted && /[^A-Za-z0-9+/=\s]/.test(body)) {
        throw new CremaError('invalid-input', `a ${label} block holds characters that are not base64`);
      }
      return { label, encrypted, der: Buffer.from(body, 'base64') };
    });
}

export function toPem(label: string, der: Buffer): string {
  const lines = der.toString('base64').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}

export function certificatesToPem(chain: readonly Buffer[]): string {
  return chain.map((der) => toPem('CERTIFICATE', der)).join('');
}
