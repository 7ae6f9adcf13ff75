// Which proxy or token a client goes by. Tokens are found as WLCG Bearer Token Discovery says.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { CremaError, within } from '../base/errors.js';
import { significantLines } from '../base/text.js';
import { KiB } from '../base/units.js';
import { type Credential, readCredential } from '../security/credential.js';
import { readText } from '../security/files.js';
import { gridEnvironment } from './environment.js';

/** A CE takes 16 KiB of headers in all. */
const MAX_TOKEN_LENGTH = 15 * KiB;
/** RFC 6750. */
const TOKEN = /^[\w.~+/-]+=*$/;

export interface CredentialOptions {
  /** By default `X509_USER_PROXY`, or `/tmp/x509up_u<uid>`. Beside a token, it is only delegated. */
  readonly proxyFile?: string;
  /** A bearer token, or a function that is asked for one at each request. By default `BEARER_TOKEN` or its file. */
  readonly token?: string | (() => string);
}

export interface Credentials {
  readonly proxy?: Credential;
  /** With one, the proxy does not say who calls. */
  readonly token?: () => string;
}

/** Options come before the environment, and what the environment names before what lies in a usual place. */
export function findCredentials({ proxyFile, token }: CredentialOptions): Credentials {
  if (token !== undefined) {
    const ask = () =>
      typeof token === 'string' ? token : within('invalid-input', 'the option token failed', token);
    const given = () => checked(ask(), 'the option token');
    return { token: given, proxy: proxyFile === undefined ? undefined : readCredential(proxyFile) };
  }
  if (proxyFile !== undefined) return { proxy: readCredential(proxyFile) };

  const { X509_USER_PROXY } = process.env;
  const usualProxy = gridEnvironment().proxyFile;
  const hasProxy = sizeOf(usualProxy) > 0;
  const found = namedToken() ?? (X509_USER_PROXY || hasProxy ? undefined : usualToken());
  if (!found) return { proxy: readCredential(usualProxy) };
  // Now, so that a bad file is one failure and not one for each job.
  found();
  return { token: found, proxy: X509_USER_PROXY && hasProxy ? readCredential(usualProxy) : undefined };
}

function namedToken(): (() => string) | undefined {
  const { BEARER_TOKEN = '', BEARER_TOKEN_FILE } = process.env;
  if (BEARER_TOKEN.trim() !== '') return () => checked(BEARER_TOKEN, 'BEARER_TOKEN');
  // Login scripts set the variable before there is a token, so a missing file is passed over, as an empty one is.
  return BEARER_TOKEN_FILE ? tokenIn(BEARER_TOKEN_FILE) : undefined;
}

function usualToken(): (() => string) | undefined {
  const uid = process.getuid?.() ?? 0;
  const file = join(process.env.XDG_RUNTIME_DIR || '/tmp', `bt_u${uid}`);
  // Anybody can leave a file in /tmp, and would then own the jobs.
  return statSync(file, { throwIfNoEntry: false })?.uid === uid ? tokenIn(file) : undefined;
}

/** The file is read at each request, since an agent renews it while a command waits. */
function tokenIn(file: string): (() => string) | undefined {
  const read = () =>
    significantLines(
      within('invalid-input', 'cannot read the token', () => readText(file, 4 * MAX_TOKEN_LENGTH)),
    )
      .map(({ text }) => text)
      .join('\n');
  return sizeOf(file) > 0 && read() !== '' ? () => checked(read(), file) : undefined;
}

const sizeOf = (file: string): number =>
  within(
    'invalid-input',
    'cannot look for a credential',
    () => statSync(file, { throwIfNoEntry: false })?.size ?? 0,
  );

function checked(text: string, source: string): string {
  const token = text.trim();
  if (token.length > MAX_TOKEN_LENGTH)
    throw new CremaError(
      'too-large',
      `the token in ${source} is over the limit of ${MAX_TOKEN_LENGTH} characters`,
    );
  if (TOKEN.test(token)) return token;
  throw new CremaError(
    'invalid-input',
    `${source} holds no bearer token; give the access token alone, with no quotes, JSON or "Bearer"`,
  );
}
