// OpenID Connect discovery: from an issuer's URL to its public keys.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { z } from 'zod';
import { messageOf } from '../../base/errors.js';
import { formatBytes, MiB } from '../../base/units.js';

const PATIENCE_MS = 10_000;
const MAX_DOCUMENT_BYTES = MiB;
const WELL_KNOWN = '/.well-known/openid-configuration';

const metadataSchema = z.object({ issuer: z.string(), jwks_uri: z.url({ protocol: /^https$/ }) });
const keySetSchema = z.object({ keys: z.array(z.unknown()) });
const keySchema = z.looseObject({
  kid: z.string(),
  kty: z.enum(['RSA', 'EC']),
  use: z.literal('sig').optional(),
});

export type PublicKey = z.output<typeof keySchema>;

/** The issuer's signing keys. Its certificate may come from a web CA, or from one of `gridCas` (PEM). */
export async function discoverKeys(issuer: string, gridCas: readonly string[]): Promise<PublicKey[]> {
  const secureContext = createSecureContext({ ca: [...rootCertificates, ...gridCas] });
  const options = { secureContext, signal: AbortSignal.timeout(PATIENCE_MS) };
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');

  // Where the issuer has a path, OpenID puts that first and RFC 8414 last. WLCG allows both.
  const where = origin + path + WELL_KNOWN;
  const found =
    (await getJson(where, options)) ?? (path && (await getJson(origin + WELL_KNOWN + path, options)));
  const { data: metadata } = metadataSchema.safeParse(found);
  if (!metadata) throw new Error(`${where} gives no OpenID configuration with an https jwks_uri`);
  if (metadata.issuer !== issuer)
    throw new Error(
      `it calls itself ${JSON.stringify(metadata.issuer.slice(0, 255))}, which must match exactly`,
    );

  const { data: set } = keySetSchema.safeParse(await getJson(metadata.jwks_uri, options));
  if (!set) throw new Error(`${metadata.jwks_uri} gives no key set`);
  return set.keys.flatMap((key) => keySchema.safeParse(key).data ?? []);
}

/** `undefined` if there is no such document. Redirections are not followed. */
async function getJson(
  url: string,
  options: { secureContext: SecureContext; signal: AbortSignal },
): Promise<unknown> {
  const outgoing = get(url, { ...options, agent: false, headers: { Accept: 'application/json' } });
  outgoing.on('error', () => undefined);
  try {
    const [reply] = (await once(outgoing, 'response')) as [IncomingMessage];
    if (reply.statusCode === 404) return undefined;
    if (reply.statusCode !== 200) throw new Error(`it answered ${reply.statusCode ?? ''}`);
    let text = '';
    for await (const chunk of reply.setEncoding('utf8')) {
      text += String(chunk);
      if (text.length > MAX_DOCUMENT_BYTES)
        throw new Error(`its answer is over the limit of ${formatBytes(MAX_DOCUMENT_BYTES)}`);
    }
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${url}: ${whyFailed(cause, options.signal)}`, { cause });
  } finally {
    outgoing.destroy();
  }
}

function whyFailed(error: unknown, { aborted }: AbortSignal): string {
  if (aborted) return `no answer in ${PATIENCE_MS / 1000} s`;
  if (error instanceof SyntaxError) return 'its answer is not JSON';
  return messageOf(error);
}
