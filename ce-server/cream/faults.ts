import { CremaError, type ErrorCode } from '../../base/errors.js';
import { isoTime } from '../../base/iso-time.js';
import { TryLater } from '../../base/try-later.js';
import { element, type Markup } from '../../base/xml.js';
import { leaves, TYPES } from './types.js';

/** Each with its Description. Probes look for the words "job not found". */
const DESCRIPTIONS = {
  AuthorizationFault: 'Authorization error',
  InvalidArgumentFault: 'invalid argument',
  JobSubmissionDisabledFault: 'the CREAM service cannot accept jobs at the moment',
  GenericFault: 'system error',
  JobUnknownFault: 'job not found',
  JobStatusInvalidFault: "the job's status does not allow this",
  DateMismatchFault: 'date mismatch',
  DelegationIdMismatchFault: 'delegation id mismatch',
  DelegationProxyFault: 'delegation proxy error',
  LeaseIdMismatchFault: 'lease id mismatch',
} as const;

type FaultName = keyof typeof DESCRIPTIONS;

/** The faults that the WSDL allows in each place, for the codes that are not a GenericFault. */
const FAULTS = {
  call: {
    unauthenticated: 'AuthorizationFault',
    forbidden: 'AuthorizationFault',
    'invalid-input': 'InvalidArgumentFault',
    'too-large': 'InvalidArgumentFault',
    'not-accepting': 'JobSubmissionDisabledFault',
  },
  job: { 'not-found': 'JobUnknownFault', conflict: 'JobStatusInvalidFault' },
  registration: {},
} satisfies Record<string, Partial<Record<ErrorCode, FaultName>>>;

/** The WSDL gives these operations no InvalidArgumentFault. */
const WITHOUT_ARGUMENT_FAULT = ['getServiceInfo', 'acceptNewJobSubmissions', 'JobList', 'getLeaseList'];

/** A failure whose fault its code does not tell. */
export class Fault extends CremaError {
  constructor(
    readonly fault: FaultName,
    code: ErrorCode,
    message: string,
  ) {
    super(code, message);
  }
}

export function faultOf(place: keyof typeof FAULTS, method: string, failure: CremaError): Markup {
  const byCode: Partial<Record<ErrorCode, FaultName>> = FAULTS[place];
  // As CREAM's own limiter does. No other operation may have this fault.
  const code = failure instanceof TryLater && method === 'JobRegister' ? 'not-accepting' : failure.code;
  const closest = failure instanceof Fault ? failure.fault : (byCode[code] ?? 'GenericFault');
  const isUndeclared = closest === 'InvalidArgumentFault' && WITHOUT_ARGUMENT_FAULT.includes(method);
  const name = isUndeclared ? 'GenericFault' : closest;
  return element(
    name,
    { xmlns: place === 'call' ? TYPES : undefined },
    leaves({
      MethodName: method,
      Timestamp: isoTime(Date.now()),
      ErrorCode: failure.code,
      Description: DESCRIPTIONS[name],
      FaultCause: failure.message,
    }),
  );
}
