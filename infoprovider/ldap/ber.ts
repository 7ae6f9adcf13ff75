// The subset of BER that LDAP allows (RFC 4511, 5.1): one-byte tags and definite lengths.
import { CremaError } from '../../base/errors.js';
import { sum } from '../../base/sum.js';
import { formatBytes } from '../../base/units.js';

export const tags = {
  boolean: 0x01,
  integer: 0x02,
  string: 0x04,
  enumerated: 0x0a,
  sequence: 0x30,
  set: 0x31,
};

const MAX_LENGTH_BYTES = 4;

export function malformed(detail: string): CremaError {
  return new CremaError('invalid-input', `malformed LDAP message: ${detail}`);
}

/** Where the content of the element at `offset` lies; nothing if `bytes` ends within its header. */
function locate(bytes: Buffer, offset: number): { start: number; end: number } | undefined {
  const first = bytes[offset + 1];
  if (first === undefined) return undefined;
  if (first < 0x80) return { start: offset + 2, end: offset + 2 + first };
  const lengthBytes = first - 0x80;
  if (lengthBytes < 1 || lengthBytes > MAX_LENGTH_BYTES)
    throw malformed('a length is indefinite or too long');
  const start = offset + 2 + lengthBytes;
  return start > bytes.length ? undefined : { start, end: start + bytes.readUIntBE(offset + 2, lengthBytes) };
}

/** Reads a run of elements in order, and never past their end. */
export class BerReader {
  #offset = 0;

  constructor(readonly bytes: Buffer) {}

  /** Absent at the end. */
  get nextTag(): number | undefined {
    return this.bytes[this.#offset];
  }

  content(tag: number): Buffer {
    const place = locate(this.bytes, this.#offset);
    if (!place || place.end > this.bytes.length) throw malformed('an element is missing or cut short');
    if (this.nextTag !== tag) throw malformed(`expected tag 0x${tag.toString(16)}`);
    this.#offset = place.end;
    return this.bytes.subarray(place.start, place.end);
  }

  optional(tag: number): Buffer | undefined {
    return this.nextTag === tag ? this.content(tag) : undefined;
  }

  enter(tag = tags.sequence): BerReader {
    return new BerReader(this.content(tag));
  }

  text(): string {
    return this.content(tags.string).toString();
  }

  integer(tag = tags.integer): number {
    const content = this.content(tag);
    if (content.length < 1 || content.length > 4) throw malformed('an integer does not have 1 to 4 bytes');
    return content.readIntBE(0, content.length);
  }

  /** False when absent, which is the default of every boolean in LDAP. */
  flag(tag = tags.boolean): boolean {
    return this.nextTag === tag && this.integer(tag) !== 0;
  }

  /** All remaining elements. `read` must consume one each time. */
  rest<T>(read: (tag: number) => T): T[] {
    const items: T[] = [];
    for (let tag = this.nextTag; tag !== undefined; tag = this.nextTag) items.push(read(tag));
    return items;
  }
}

/** Cuts a stream into messages, and refuses a wrong or oversized one as soon as its header shows. */
export class Framer {
  /** Starts with what has come of the next message. */
  #buffer: Buffer = Buffer.alloc(0);
  #heldBytes = 0;

  constructor(private readonly maxMessageBytes: number) {}

  *push(chunk: Buffer): Generator<Buffer> {
    this.#append(chunk);
    while (this.#heldBytes > 0) {
      const length = this.#messageLength(this.#buffer.subarray(0, this.#heldBytes));
      if (length > this.#heldBytes) return;
      const message = this.#buffer.subarray(0, length);
      this.#buffer = this.#buffer.subarray(length);
      this.#heldBytes -= length;
      yield message;
    }
  }

  /** Room doubles, so that a trickle of bytes is neither copied over and over nor kept as countless chunks. */
  #append(chunk: Buffer): void {
    const length = this.#heldBytes + chunk.length;
    if (this.#heldBytes === 0) this.#buffer = chunk;
    else if (length <= this.#buffer.length) this.#buffer.set(chunk, this.#heldBytes);
    else this.#buffer = Buffer.concat([this.#buffer.subarray(0, this.#heldBytes), chunk], 2 * length);
    this.#heldBytes = length;
  }

  /** Of the first message; while its header is incomplete, one more than there is. */
  #messageLength(bytes: Buffer): number {
    if (bytes[0] !== tags.sequence) throw malformed('this is not plain LDAP');
    const length = locate(bytes, 0)?.end ?? bytes.length + 1;
    if (length > this.maxMessageBytes) {
      throw new CremaError(
        'too-large',
        `an LDAP message is larger than ${formatBytes(this.maxMessageBytes)}`,
      );
    }
    return length;
  }
}

/**
 * Bytes as a Latin-1 string. An answer is thousands of small pieces, and V8 joins strings far faster than
 * Buffers, without an allocation outside its heap for each.
 */
export type Encoded = string;

export function header(tag: number, length: number): Encoded {
  return length < 0x80
    ? String.fromCharCode(tag, length)
    : String.fromCharCode(
        tag,
        0x84,
        length >>> 24,
        (length >>> 16) & 0xff,
        (length >>> 8) & 0xff,
        length & 0xff,
      );
}

export const element = (tag: number, content: Encoded): Encoded => header(tag, content.length) + content;

/** One element around parts that are already encoded. */
export function wrap(tag: number, ...parts: Buffer[]): Buffer {
  const length = sum(parts, (part) => part.length);
  return Buffer.concat([Buffer.from(header(tag, length), 'latin1'), ...parts]);
}
