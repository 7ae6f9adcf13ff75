import { CremaError } from '../../base/errors.js';

export const TIMEOUT_SECONDS = 15;
const MAX_SOURCES = 100;
const BDII_PORT = 2170;
const SOURCE = /^(?:ldap:\/\/)?([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?(?:\/([^?]*))?$/i;
/** What BDIIs' lists of sources hold. As they do, we read the GLUE 2 tree beside it. */
const GLUE1_BASE = /^(mds-vo-name=[^,]+, *)?o=grid$/i;

interface Source {
  /** `ldap://host:port` */
  readonly url: string;
  readonly base: string;
}

/** Each source once. A CE, a site BDII and a top BDII all have their entries somewhere below `o=glue`. */
export function parseSources(texts: readonly string[]): Source[] {
  if (texts.length === 0)
    throw invalid('there is no LDAP source; name a CE or a BDII, or set LCG_GFAL_INFOSYS');
  if (texts.length > MAX_SOURCES)
    throw invalid(`there are over ${MAX_SOURCES} LDAP sources; ask a BDII instead`);
  return [...new Map(texts.map(parseSource).map((source) => [JSON.stringify(source), source])).values()];
}

function parseSource(text: string): Source {
  const [, host, port = BDII_PORT, path = ''] = SOURCE.exec(text.trim()) ?? [];
  const base = decoded(path);
  if (host === undefined || base === undefined || Number(port) < 1 || Number(port) > 65535)
    throw invalid(
      `${JSON.stringify(text)} is not an LDAP source; write ldap://HOST:2170 or ldap://HOST:2170/BASE`,
    );
  return {
    url: `ldap://${host.toLowerCase()}:${port}`,
    base: base === '' || GLUE1_BASE.test(base) ? 'o=glue' : base,
  };
}

function decoded(path: string): string | undefined {
  try {
    return decodeURIComponent(path);
  } catch {
    return undefined;
  }
}

const invalid = (message: string) => new CremaError('invalid-input', message);
