// Decodes what a client sends. Names and values stay bytes: whether they are valid is for matching to say.
import { CremaError } from '../../base/errors.js';
import { BerReader, malformed, tags } from './ber.js';

const MAX_FILTER_DEPTH = 100;
const MAX_FILTER_TERMS = 5000;

interface Assertion {
  readonly attribute: string;
  readonly value: Buffer;
}

export interface Substring {
  readonly position: 'initial' | 'any' | 'final';
  readonly value: Buffer;
}

export type Filter =
  | { kind: 'and' | 'or'; filters: Filter[] }
  | { kind: 'not'; filter: Filter }
  | { kind: 'present'; attribute: string }
  | ({ kind: 'equal' | 'greaterOrEqual' | 'lessOrEqual' | 'approximate' } & Assertion)
  | { kind: 'substrings'; attribute: string; parts: Substring[] }
  | { kind: 'extensible'; rule?: string; attribute?: string; value: Buffer; includeDn: boolean }
  | { kind: 'unknown' };

export interface Search {
  readonly kind: 'search';
  readonly dn: Buffer;
  readonly scope: number;
  readonly sizeLimit: number;
  readonly timeLimitSeconds: number;
  readonly typesOnly: boolean;
  readonly filter: Filter;
  readonly attributes: readonly string[];
}

export type Operation =
  | Search
  /** A SASL bind has no password. */
  | { kind: 'bind'; version: number; dn: Buffer; password?: Buffer }
  | ({ kind: 'compare'; dn: Buffer } & Assertion)
  | { kind: 'write'; dn: Buffer }
  | { kind: 'extended'; oid: string }
  | { kind: 'unbind' }
  | { kind: 'abandon' };

export interface Control {
  readonly oid: string;
  readonly critical: boolean;
  readonly value?: Buffer;
}

export interface Request {
  readonly id: number;
  readonly responseTag: number;
  readonly operation: Operation;
  readonly controls: readonly Control[];
}

const readWrite = (body: BerReader): Operation => ({ kind: 'write', dn: body.content(tags.string) });

/** By the tag of the request. */
const operations: Partial<Record<number, { responseTag?: number; read: (body: BerReader) => Operation }>> = {
  0x42: { read: () => ({ kind: 'unbind' }) },
  0x50: { read: () => ({ kind: 'abandon' }) },
  0x60: { responseTag: 0x61, read: readBind },
  0x63: { responseTag: 0x65, read: readSearch },
  0x66: { responseTag: 0x67, read: readWrite }, // modify
  0x68: { responseTag: 0x69, read: readWrite }, // add
  0x6c: { responseTag: 0x6d, read: readWrite }, // rename
  0x4a: { responseTag: 0x6b, read: (body) => ({ kind: 'write', dn: body.bytes }) }, // delete
  0x6e: {
    responseTag: 0x6f,
    read: (body) => ({ kind: 'compare', dn: body.content(tags.string), ...readAssertion(body.enter()) }),
  },
  0x77: { responseTag: 0x78, read: (body) => ({ kind: 'extended', oid: body.content(0x80).toString() }) },
};

/** Throws a CremaError if the message is malformed or past a limit. */
export function decodeRequest(bytes: Buffer): Request {
  const message = new BerReader(bytes).enter();
  const id = message.integer();
  if (id < 0) throw malformed('its id is negative');
  const tag = message.nextTag ?? 0;
  const known = operations[tag];
  if (!known) throw malformed(`0x${tag.toString(16)} is not a request`);
  const operation = known.read(message.enter(tag));
  const list = new BerReader(message.optional(0xa0) ?? Buffer.alloc(0));
  const controls = list.rest(() => readControl(list.enter()));
  return { id, responseTag: known.responseTag ?? 0, operation, controls };
}

function readControl(body: BerReader): Control {
  return { oid: body.text(), critical: body.flag(), value: body.optional(tags.string) };
}

function readBind(body: BerReader): Operation {
  return {
    kind: 'bind',
    version: body.integer(),
    dn: body.content(tags.string),
    password: body.optional(0x80),
  };
}

function readSearch(body: BerReader): Search {
  const dn = body.content(tags.string);
  const scope = body.integer(tags.enumerated);
  body.integer(tags.enumerated); // How to follow aliases: there are none.
  const sizeLimit = body.integer();
  const timeLimitSeconds = body.integer();
  const typesOnly = body.flag();
  const filter = readFilter(body, 1, { terms: 0 });
  const names = body.enter();
  return {
    kind: 'search',
    dn,
    scope,
    sizeLimit,
    timeLimitSeconds,
    typesOnly,
    filter,
    attributes: names.rest(() => names.text()),
  };
}

function readAssertion(body: BerReader): Assertion {
  return { attribute: body.text(), value: body.content(tags.string) };
}

function countTerm(seen: { terms: number }): void {
  if (++seen.terms > MAX_FILTER_TERMS) {
    throw new CremaError('too-large', `a filter has more than ${MAX_FILTER_TERMS} terms`);
  }
}

function readFilter(reader: BerReader, depth: number, seen: { terms: number }): Filter {
  if (depth > MAX_FILTER_DEPTH) {
    throw new CremaError('too-large', `a filter is nested more than ${MAX_FILTER_DEPTH} deep`);
  }
  countTerm(seen);
  const tag = reader.nextTag ?? 0;
  const body = reader.enter(tag);
  const inner = () => readFilter(body, depth + 1, seen);
  switch (tag) {
    case 0xa0:
      return { kind: 'and', filters: body.rest(inner) };
    case 0xa1:
      return { kind: 'or', filters: body.rest(inner) };
    case 0xa2:
      return { kind: 'not', filter: inner() };
    case 0xa3:
      return { kind: 'equal', ...readAssertion(body) };
    case 0xa4:
      return { kind: 'substrings', attribute: body.text(), parts: readSubstrings(body.enter(), seen) };
    case 0xa5:
      return { kind: 'greaterOrEqual', ...readAssertion(body) };
    case 0xa6:
      return { kind: 'lessOrEqual', ...readAssertion(body) };
    case 0x87:
      return { kind: 'present', attribute: body.bytes.toString() };
    case 0xa8:
      return { kind: 'approximate', ...readAssertion(body) };
    case 0xa9:
      return {
        kind: 'extensible',
        rule: body.optional(0x81)?.toString(),
        attribute: body.optional(0x82)?.toString(),
        value: body.content(0x83),
        includeDn: body.flag(0x84),
      };
    default:
      return { kind: 'unknown' };
  }
}

function readSubstrings(list: BerReader, seen: { terms: number }): Substring[] {
  const parts = list.rest((tag) => {
    countTerm(seen);
    const position = (['initial', 'any', 'final'] as const)[tag - 0x80];
    if (!position) throw malformed('a substring has no position');
    return { position, value: list.content(tag) };
  });
  const isMisplaced = ({ position }: Substring, index: number) =>
    (position === 'initial' && index > 0) || (position === 'final' && index < parts.length - 1);
  if (parts.length === 0 || parts.some(isMisplaced))
    throw malformed('substrings are missing or out of order');
  return parts;
}
