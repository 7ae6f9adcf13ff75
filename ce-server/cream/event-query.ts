import { CremaError } from '../../base/errors.js';
import { isoTime } from '../../base/iso-time.js';
import { inTurns } from '../../base/turns.js';
import type { XmlElement } from '../../base/xml-reader.js';
import { element, type Markup } from '../../base/xml.js';
import type { JobEvent } from '../store/events.js';
import { shown } from './envelope.js';
import { END_TIME, Fields, INTEGER, type Kind, TIME } from './fields.js';
import type { Call } from './operation.js';
import { leaves, properties, STATE, STATE_NUMBERS, UNKNOWN } from './types.js';
import { outcomeOf } from './views.js';

const EVENT_TYPE = 'JOB_STATUS';
const DEFAULT_EVENTS = 100;
/** A client that wants more goes on from the last id. */
const MAX_EVENTS = 10_000;

const only = (word: string): Kind<string> => ({
  expected: shown(word),
  read: (text) => (text === word ? text : undefined),
});

function statesOf(property: XmlElement) {
  const fields = new Fields(property, ['name', 'value']);
  fields.required('name', only('status'));
  return fields.required('value', STATE);
}

export async function queryEvents(call: Call): Promise<Markup[]> {
  const startedAt = Date.now();
  const fields = new Fields(call.request, [
    'fromEventId',
    'toEventId',
    'fromDate',
    'toDate',
    'eventType',
    'maxQueryEventResultSize',
    'verbosityLevel',
    'property',
  ]);
  fields.required('eventType', only(EVENT_TYPE));
  const limit = fields.optional('maxQueryEventResultSize', INTEGER) ?? DEFAULT_EVENTS;
  if (limit < 1)
    throw new CremaError('invalid-input', `maxQueryEventResultSize must be at least 1, not ${limit}`);
  const lastSeq = fields.optional('toEventId', INTEGER) ?? -1;
  const states = fields.all('property', 100).map(statesOf);
  const filter = {
    firstSeq: fields.optional('fromEventId', INTEGER),
    // Clients write -1 for no end.
    lastSeq: lastSeq < 0 ? undefined : lastSeq,
    since: fields.optional('fromDate', TIME),
    until: fields.optional('toDate', END_TIME),
    states: states.length > 0 ? states.flat() : undefined,
  };
  const events = await inTurns(
    views(call, call.events.search(call.caller, filter, Math.min(limit, MAX_EVENTS))),
  );
  return [
    ...events.flat(),
    ...leaves({ queryExecutionTimeInMillis: Date.now() - startedAt, dbId: call.events.logId }),
  ];
}

function* views({ jobs, caller }: Call, pages: Iterable<JobEvent[]>): Generator<Markup[]> {
  for (const page of pages) {
    yield page.map((event) => {
      const details = jobs.details(caller, event.id);
      const { exitCode, failureReason, description } = outcomeOf(event);
      const values = {
        jobId: event.id,
        type: STATE_NUMBERS[event.state],
        exitCode: exitCode ?? UNKNOWN,
        failureReason: failureReason ?? UNKNOWN,
        description: description ?? UNKNOWN,
        gridJobId: details.description.spec.gridJobId ?? UNKNOWN,
        workerNode: details.node ?? UNKNOWN,
      };
      const head = leaves({ id: event.seq, type: EVENT_TYPE, timestamp: isoTime(event.at) });
      return element('event', {}, head, properties(values));
    });
  }
}
