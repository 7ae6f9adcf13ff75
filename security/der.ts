import asn1 from 'node-forge/lib/asn1.js';

export const Tag = {
  boolean: 0x01,
  integer: 0x02,
  bitString: 0x03,
  octetString: 0x04,
  null: 0x05,
  oid: 0x06,
  utf8String: 0x0c,
  utcTime: 0x17,
  generalizedTime: 0x18,
  sequence: 0x30,
  set: 0x31,
  dnsName: 0x82,
  uri: 0x86,
  ipAddress: 0x87,
  directoryName: 0xa4,
} as const;

/** The tag of a constructed `[number]`. */
export const context = (number: number): number => 0xa0 + number;

const MAX_OID_BYTES = 64;

/**
 * One DER element, whose children are read on demand; every accessor throws on what it does not expect.
 * forge's `fromDer` is no use here: it keeps no offsets, while a signature covers the bytes as they came, and it
 * builds the whole tree, which takes 100 MB for a CRL of 100,000 entries.
 */
export class Der {
  private constructor(
    readonly tag: number,
    /** The whole element, with its tag and length. */
    readonly raw: Buffer,
    private readonly headerBytes: number,
  ) {}

  static parse(bytes: Buffer): Der {
    const element = Der.#read(bytes, 0);
    if (element.raw.length < bytes.length) throw new Error('bytes follow the end of the ASN.1');
    return element;
  }

  static #read(bytes: Buffer, start: number): Der {
    const tag = bytes[start];
    const first = bytes[start + 1];
    if (tag === undefined || first === undefined) throw new Error('the ASN.1 is cut short');
    const lengthBytes = first < 0x80 ? 0 : first - 0x80;
    if (first === 0x80 || lengthBytes > 4) throw new Error('an ASN.1 length is not DER');
    const header = 2 + lengthBytes;
    if (start + header > bytes.length) throw new Error('the ASN.1 is cut short');
    const end = start + header + (lengthBytes === 0 ? first : bytes.readUIntBE(start + 2, lengthBytes));
    if (end > bytes.length) throw new Error('the ASN.1 is cut short');
    return new Der(tag, bytes.subarray(start, end), header);
  }

  content(tag: number = this.tag): Buffer {
    if (tag !== this.tag) throw new Error(`ASN.1 tag ${this.tag} stands where ${tag} should`);
    return this.raw.subarray(this.headerBytes);
  }

  *each(tag: number = Tag.sequence): Generator<Der> {
    const content = this.content(tag);
    for (let offset = 0; offset < content.length;) {
      const child = Der.#read(content, offset);
      offset += child.raw.length;
      yield child;
    }
  }

  items(tag: number = Tag.sequence): Der[] {
    return [...this.each(tag)];
  }

  at(index: number, tag: number = Tag.sequence): Der {
    let position = 0;
    for (const child of this.each(tag)) if (position++ === index) return child;
    throw new Error('an ASN.1 field is missing');
  }

  oid(): string {
    const content = this.content(Tag.oid);
    // The last byte of each number has its top bit clear.
    if (content.length > MAX_OID_BYTES || (content.at(-1) ?? 0x80) >= 0x80)
      throw new Error('an OID is damaged');
    return asn1.derToOid(content.toString('latin1'));
  }

  boolean(): boolean {
    return this.content(Tag.boolean).some((byte) => byte !== 0);
  }

  /** An INTEGER that counts something. */
  count(): number {
    const count = asn1.derToInteger(this.content(Tag.integer).toString('latin1'));
    if (!(count >= 0)) throw new Error('a count is negative');
    return count;
  }

  /** An INTEGER of any size in hexadecimal, the same however it was padded. */
  serial(): string {
    const content = this.content(Tag.integer);
    const start = content.findIndex((byte) => byte !== 0);
    return content.toString('hex', start < 0 ? content.length - 1 : start);
  }

  /** A BIT STRING, without its count of unused bits. */
  bits(): Buffer {
    return this.content(Tag.bitString).subarray(1);
  }

  isTime(): boolean {
    return this.tag === Tag.utcTime || this.tag === Tag.generalizedTime;
  }

  /** Unix milliseconds. RFC 5280 allows only whole seconds in UTC. */
  time(): number {
    const text = this.content().toString('latin1');
    if (this.tag === Tag.utcTime && /^\d{12}Z$/.test(text)) return asn1.utcTimeToDate(text).getTime();
    if (this.tag === Tag.generalizedTime && /^\d{14}Z$/.test(text)) {
      return asn1.generalizedTimeToDate(text).getTime();
    }
    throw new Error('a time is damaged');
  }
}
