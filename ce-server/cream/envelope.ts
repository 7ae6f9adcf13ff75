// SOAP 1.1.
import { CremaError } from '../../base/errors.js';
import { readClientXmlInTurns, type XmlElement, XmlError } from '../../base/xml-reader.js';
import { element, type Markup, XML_DECLARATION } from '../../base/xml.js';

const SOAP = 'http://schemas.xmlsoap.org/soap/envelope/';
/** A workload manager names itself in this header, which changes nothing here. */
const KNOWN_HEADER = 'iceId';

/** A request that SOAP itself has a fault code for. */
class EnvelopeError extends CremaError {
  constructor(
    readonly faultCode: 'VersionMismatch' | 'MustUnderstand',
    message: string,
  ) {
    super('invalid-input', message);
  }
}

/** A client's own word, short enough for a message. */
export const shown = (text: string): string => JSON.stringify(text.slice(0, 100));

/** The element in a request's Body, if it has one. */
export async function readEnvelope(text: string): Promise<XmlElement | undefined> {
  const root = await parse(text);
  if (root.name !== 'Envelope')
    throw new CremaError('invalid-input', `the request is a ${shown(root.name)}, not a SOAP Envelope`);
  if (root.namespace !== SOAP)
    throw new EnvelopeError('VersionMismatch', `this CE speaks SOAP 1.1, whose namespace is ${SOAP}`);

  const header = root
    .all('Header')
    .flatMap(({ children }) => children)
    .find(isNotUnderstood);
  if (header)
    throw new EnvelopeError('MustUnderstand', `the header ${shown(header.name)} is not known; leave it out`);
  const [body, ...more] = root.all('Body');
  if (!body || more.length > 0 || body.children.length > 1)
    throw new CremaError('invalid-input', 'the Envelope must have one Body, with at most one request in it');
  return body.children[0];
}

export function writeEnvelope(content: Markup | undefined): string {
  const envelope = element('soap:Envelope', { 'xmlns:soap': SOAP }, element('soap:Body', {}, content));
  return XML_DECLARATION + envelope.toString();
}

/** The codes of failures that another request would not have met. */
const SERVER_CODES = new Set(['internal', 'invalid-config', 'unavailable', 'no-space', 'not-accepting']);

export function soapFault(failure: CremaError, detail: Markup): Markup {
  const party = SERVER_CODES.has(failure.code) ? 'Server' : 'Client';
  return element(
    'soap:Fault',
    {},
    element('faultcode', {}, `soap:${failure instanceof EnvelopeError ? failure.faultCode : party}`),
    element('faultstring', {}, failure.message),
    element('detail', {}, detail),
  );
}

function isNotUnderstood({ name, attributes }: XmlElement): boolean {
  const isRequired = ([key, value]: [string, string]) =>
    key.endsWith(':mustUnderstand') && (value === '1' || value === 'true');
  return name !== KNOWN_HEADER && Object.entries(attributes).some(isRequired);
}

async function parse(text: string): Promise<XmlElement> {
  try {
    return await readClientXmlInTurns(text);
  } catch (error) {
    if (!(error instanceof XmlError)) throw error;
    const cause = error.message.slice(0, 200);
    throw new CremaError('invalid-input', `line ${error.line} of the request's XML: ${cause}`);
  }
}
