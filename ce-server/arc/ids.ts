import { CremaError } from '../../base/errors.js';
import { isRecord, readClientJson } from '../../base/json.js';
import { readClientXmlInTurns, type XmlElement } from '../../base/xml-reader.js';

/** HTCondor posts the whole list of a user's jobs back, so a list and a request have the same limit. */
export const MAX_IDS = 100_000;
/** Two for a job, and some to spare so that a few jobs too many are refused as such. */
const MAX_JSON_VALUES = 250_000;

const FORMS = '<jobs><job><id>ID</id></job></jobs> or {"job":[{"id":"ID"}]}';

/** The jobs that an action names. An empty text is ARC's JSON for an empty list. */
export async function readIds(body: string): Promise<string[]> {
  const ids = await idsIn(body.trim());
  if (ids.length <= MAX_IDS) return ids;
  throw new CremaError('too-large', `a request may name ${MAX_IDS} jobs; split it`);
}

async function idsIn(text: string): Promise<string[]> {
  if (text === '') return [];
  try {
    if (!text.startsWith('<')) return idsInJson(readClientJson(text, MAX_JSON_VALUES));
    const root = await readClientXmlInTurns(text);
    if (root.name !== 'jobs') refuse(`its root is ${root.name}`);
    if (root.text !== '') refuse('it has text outside a job');
    return root.children.map(idOf);
  } catch (error) {
    if (!(error instanceof CremaError) || error.code !== 'invalid-input') throw error;
    return refuse(`the body is not a list of jobs (${error.message.slice(0, 200)}); write ${FORMS}`);
  }
}

/** To skip a wrong element would leave a job running that its owner believes killed. */
function idOf(job: XmlElement): string {
  const [id, ...more] = job.all('id');
  if (job.name === 'job' && id && more.length === 0) return id.text;
  return refuse(`the ${job.name} on line ${job.line} is not a job with one id`);
}

/** By hand, to stop at the first fault: a schema would describe each of 100,000. */
function idsInJson(list: unknown): string[] {
  if (!isRecord(list) || Object.keys(list).some((key) => key !== 'job')) refuse('it may hold only "job"');
  const { job = [] } = list;
  return (Array.isArray(job) ? job : [job]).map((item: unknown) =>
    isRecord(item) && typeof item.id === 'string' ? item.id : refuse('a job has no id'),
  );
}

function refuse(message: string): never {
  throw new CremaError('invalid-input', message);
}
