// Encodes what the server sends, with ldapjs. Its message classes load in half the time of the whole package.
import controls from 'ldapjs/lib/controls/index.js';
import messages from 'ldapjs/lib/messages/index.js';
import { BerReader, element, type Encoded, header, tags } from './ber.js';
import { oids, type Result, resultCodes, SEARCH_ENTRY_TAG, SUCCESS } from './protocol.js';
import type { Request } from './requests.js';

const toEncoded = (message: { toBer(): { buffer: Buffer } }) => message.toBer().buffer.toString('latin1');

/** By response tag. Nearly every request ends in a plain success, which differs only in its envelope. */
const successes = new Map<number, Encoded>();

export function encodeResult({ id, responseTag }: Request, result: Result): Encoded {
  if (result !== SUCCESS) return toEncoded(resultMessage(id, responseTag, result));
  let success = successes.get(responseTag);
  if (success === undefined) {
    const envelope = new BerReader(resultMessage(id, responseTag, result).toBer().buffer).enter();
    envelope.integer();
    success = element(responseTag, envelope.content(responseTag).toString('latin1'));
    successes.set(responseTag, success);
  }
  return envelopeFor(id)(success) + success;
}

function resultMessage(id: number, responseTag: number, result: Result) {
  const { code, message, matchedDn, cookie, value } = result;
  const options = {
    messageId: id,
    status: resultCodes[code],
    matchedDN: matchedDn,
    diagnosticMessage: message,
    controls: cookie === undefined ? [] : [new controls.PagedResultsControl({ value: { size: 0, cookie } })],
  };
  return value === undefined
    ? new messages.LDAPResult({ ...options, protocolOp: responseTag })
    : new messages.ExtendedResponse({ ...options, responseValue: value });
}

/** Tells a client why it is being dropped (RFC 4511, 4.4.1). */
export function encodeDisconnection(reason: string): Encoded {
  return toEncoded(
    new messages.ExtendedResponse({
      messageId: 0,
      status: resultCodes.protocolError,
      diagnosticMessage: reason,
      responseName: oids.noticeOfDisconnection,
    }),
  );
}

/** ldapjs's class for attributes is not among its messages, but an entry makes them. */
export function encodeAttribute(type: string, values: readonly string[]): Encoded {
  return toEncoded(new messages.SearchEntry({ attributes: [{ type, values }] }).attributes[0]);
}

/** Not with ldapjs, which would parse the DN and print it back with other escapes. */
export const encodeDn = (dn: string): Encoded => element(tags.string, Buffer.from(dn).toString('latin1'));

/** A SearchResultEntry, which lacks only the envelope with a request's id. */
export function joinEntry(dn: Encoded, attributes: readonly Encoded[]): Encoded {
  const length = attributes.reduce((total, attribute) => total + attribute.length, 0);
  const start = dn + header(tags.sequence, length);
  // `join` gives one flat string, where `+` would give a tree that is walked at every use.
  return [header(SEARCH_ENTRY_TAG, start.length + length), start, ...attributes].join('');
}

/** Returns a function that gives what must precede a response to make it a message in answer to request `id`. */
export function envelopeFor(id: number): (response: Encoded) => Encoded {
  const bytes = String.fromCharCode(id >>> 24, (id >>> 16) & 0xff, (id >>> 8) & 0xff, id & 0xff);
  // An integer has the fewest bytes that leave its sign bit clear.
  const encodedId = element(tags.integer, bytes.slice(Math.min((Math.clz32(id) - 1) >> 3, 3)));
  return (response) => header(tags.sequence, encodedId.length + response.length) + encodedId;
}
