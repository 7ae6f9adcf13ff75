import type { Socket } from 'node:net';
import ldapjs, { type Filter } from 'ldapjs';
import { CremaError, messageOf } from '../../base/errors.js';
import { formatBytes, MiB } from '../../base/units.js';
import type { Entry } from '../glue/entry.js';
import { BerReader, Framer, tags, wrap } from './ber.js';
import { SEARCH_ENTRY_TAG } from './protocol.js';

/** What a site BDII gives each of its sources. */
const TIMEOUT_SECONDS = 30;
const MAX_ENTRY_BYTES = 8 * MiB;
const MAX_ANSWER_BYTES = 128 * MiB;
const MAX_ENTRIES = 200_000;
const MAX_VALUES = 4_000_000;
/** OpenLDAP's default size limit, which a site may lift for paged searches alone. */
const PAGE_SIZE = 500;
const CONSTRUCTED_BIT = 0x20;

/**
 * The entries at and below `base` that match `filter`, read anonymously and in pages. It gives all of them or
 * fails, and follows no referral.
 *
 * @example await searchLdap('ldap://ce.example.org:2170', 'o=glue', '(objectClass=GLUE2AcceleratorEnvironment)')
 */
export async function searchLdap(
  url: string,
  base: string,
  filter: string,
  timeoutSeconds = TIMEOUT_SECONDS,
): Promise<Entry[]> {
  const timeoutMs = timeoutSeconds * 1000;
  const parsedFilter = parsing(`LDAP filter ${filter}`, () => parseFilter(filter));
  parsing(`base DN ${base}`, () => ldapjs.parseDN(base));
  const client = parsing(`URL ${url}, which should look like ldap://host:2170`, () =>
    ldapjs.createClient({ url, connectTimeout: timeoutMs }),
  );
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<Entry[]>((resolve, reject) => {
      // ldapjs's own time-out stops at the first entry.
      timer = setTimeout(() => reject(new Error(`no whole answer within ${timeoutSeconds} s`)), timeoutMs);
      const entries: Entry[] = [];
      client.on('error', reject).on('connect', (socket) => guardParser(socket, entries, reject));
      const options = {
        scope: 'sub',
        filter: parsedFilter,
        timeLimit: Math.ceil(timeoutSeconds),
        paged: { pageSize: PAGE_SIZE },
      } as const;
      client.search(base, options, (error, response) => {
        if (error) {
          reject(error);
          return;
        }
        // A server that knows no paging has sent everything at once.
        response.on('pageError', () => undefined);
        response.on('error', reject).on('end', () => resolve(entries));
      });
    });
  } catch (cause) {
    const code = cause instanceof Error && cause.name === 'NoSuchObjectError' ? 'not-found' : 'unavailable';
    throw new CremaError(code, `cannot search ${base} at ${url}: ${messageOf(cause)}`, { cause });
  } finally {
    clearTimeout(timer);
    client.destroy();
  }
}

function parsing<T>(what: string, parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    throw new CremaError('invalid-input', `invalid ${what}`, { cause });
  }
}

/** ldapjs would send a value's escapes (`\28`) as they are written, and so match nothing. */
function parseFilter(text: string): Filter {
  const buffer = Buffer.concat(unescapeValues(new BerReader(ldapjs.parseFilter(text).toBer().buffer)));
  return { [Symbol.toStringTag]: 'FilterString', toBer: () => ({ buffer }) };
}

function unescapeValues(reader: BerReader): Buffer[] {
  return reader.rest((tag) => {
    if (tag & CONSTRUCTED_BIT) return wrap(tag, ...unescapeValues(reader.enter(tag)));
    const escaped = reader.content(tag).toString('latin1');
    const bytes = escaped.replace(/\\([0-9a-f]{2})/gi, (_, hex: string) =>
      String.fromCharCode(parseInt(hex, 16)),
    );
    return wrap(tag, Buffer.from(bytes, 'latin1'));
  });
}

/**
 * Hands ldapjs one whole message at a time. Left to itself it buffers without limit, recurses once for each
 * message in a chunk, and throws out of the socket's listener, which would end the process. Entries
 * go to `entries` instead: ldapjs reads them slowly, and rewrites or refuses their DNs.
 */
function guardParser(socket: Socket, entries: Entry[], fail: (error: unknown) => void): void {
  const parsers = socket.listeners('data') as ((message: Buffer) => void)[];
  const framer = new Framer(MAX_ENTRY_BYTES);
  let values = 0;
  socket.removeAllListeners('data').on('data', (chunk: Buffer) => {
    try {
      if (socket.bytesRead > MAX_ANSWER_BYTES) {
        throw new CremaError('too-large', `the answer is larger than ${formatBytes(MAX_ANSWER_BYTES)}`);
      }
      for (const message of framer.push(chunk)) {
        const entry = readEntry(message);
        if (!entry) {
          for (const parse of parsers) parse(message);
          continue;
        }
        for (const list of Object.values(entry.attributes)) values += 1 + list.length;
        if (entries.push(entry) > MAX_ENTRIES || values > MAX_VALUES) {
          throw new CremaError(
            'too-large',
            `the answer has over ${MAX_ENTRIES} entries or ${MAX_VALUES} values`,
          );
        }
      }
    } catch (error) {
      fail(error);
      socket.pause();
    }
  });
}

function readEntry(message: Buffer): Entry | undefined {
  const envelope = new BerReader(message).enter();
  envelope.integer();
  if (envelope.nextTag !== SEARCH_ENTRY_TAG) return undefined;
  const entry = envelope.enter(SEARCH_ENTRY_TAG);
  const dn = entry.text();
  const list = entry.enter();
  const attributes = list.rest(() => {
    const attribute = list.enter();
    const [type, values] = [attribute.text(), attribute.enter(tags.set)];
    return [type, values.rest(() => values.text())] as const;
  });
  return { dn, attributes: Object.fromEntries(attributes) };
}
