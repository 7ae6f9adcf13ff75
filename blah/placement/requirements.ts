// What a site makes of CERequirements. Its memory and time are in the job's request already.
import { withInterfaces } from '../../accelerators/interfaces.js';
import { listed } from '../../base/listed.js';
import { askedBy, type Term } from '../../jdl/requirements.js';
import type { ResourceRequest } from '../../jdl/spec.js';
import { quote } from '../../jdl/text.js';
import type { Capabilities } from '../capabilities.js';
import { Misfit, type Offer, Refusal } from './offer.js';
import { place, type Placement } from './place.js';

const NAME = 'CERequirements';
const MAX_LISTED_TAGS = 20;
const MAX_LISTED_TERMS = 20;
const WHAT_WORKS =
  'other.GlueHostMainMemoryRAMSize >= MIB, other.GlueCEPolicyMaxWallClockTime >= MINUTES and Member("TAG", other.GlueHostApplicationSoftwareRunTimeEnvironment)';

export interface Site {
  readonly offers: readonly Offer[];
  /** Those that the job's user may use, if not all. */
  readonly usable?: readonly Offer[];
  readonly capabilities: Capabilities;
  /** The tags that every queue has. */
  readonly software?: readonly string[];
  readonly hasHook?: boolean;
}

/** As {@link place}, in a queue that has the software. A refusal that is due to a term has that term's offset. */
export function placeWith(
  terms: readonly Term[],
  request: ResourceRequest,
  queue: string | undefined,
  site: Site,
): Placement & { readonly warnings: string[] } {
  const { offers, capabilities, software = [], hasHook = false } = site;
  const tagsOf = (offer: Offer) => [...new Set([...software, ...(offer.policy.software ?? [])])];
  // Sites that come from CREAM turn tags into directives in their hook, and list none.
  const hookHasTags = hasHook && offers.every((offer) => tagsOf(offer).length === 0);
  const left = terms.filter(({ means }) => !means || (means.software && hookHasTags));
  const [first] = left;
  if (first && !hasHook) {
    const message = `${NAME} term ${quote(first.text)} cannot be honoured here; remove it. What works, joined with &&, is ${WHAT_WORKS}`;
    throw new Refusal(NAME, message, first.offset);
  }

  const warnings = left
    .slice(0, MAX_LISTED_TERMS)
    .map(({ text }) => `${NAME} term ${quote(text)} is left to the site's hook`);
  const lack = (offer: Offer) =>
    hookHasTags || !terms[0] ? undefined : missingSoftware(terms, tagsOf(offer), offer);
  try {
    return { ...place(request, queue, site.usable ?? offers, capabilities, lack), warnings };
  } catch (error) {
    throw error instanceof Refusal ? blamed(error, terms, request) : error;
  }
}

/** ClassAds compare strings without regard to case. */
function missingSoftware(
  terms: readonly Term[],
  tags: readonly string[],
  { stock }: Offer,
): Misfit | undefined {
  const models = stock.map(({ model }) => model);
  const has = new Set(withInterfaces(tags, models).map((tag) => tag.toLowerCase()));
  const unmet = terms.find(
    ({ means }) => means?.software?.some((tag) => has.has(tag.toLowerCase())) === false,
  );
  if (!unmet?.means?.software) return undefined;
  return new Misfit(
    NAME,
    `software ${unmet.means.software.slice(0, MAX_LISTED_TAGS).map(quote).join(' or ')}`,
    tags.length === 0 ? 'lists no software' : `has ${listed(tags, MAX_LISTED_TAGS)}`,
    unmet.offset,
  );
}

/** Points a refusal of memory or wall time at the term that asked for that much, if one did. */
function blamed(refusal: Refusal, terms: readonly Term[], request: ResourceRequest): Refusal {
  const key = ({ MaxMemory: 'memoryMiB', MaxWallTime: 'wallSeconds' } as const)[refusal.attribute];
  const term = key && terms.find((candidate) => askedBy(candidate, request)[key] === request[key]);
  if (!term) return refusal;
  const message = `${NAME} term ${quote(term.text)} sets ${refusal.attribute}, and ${refusal.message}`;
  return new Refusal(NAME, message, term.offset);
}
