import type { Request } from 'express';
import { CremaError, type ErrorCode } from '../../base/errors.js';
import type { FaceParts } from '../face.js';
import type { Caller, Gate } from '../gate.js';
import { ACTIONS, type Details } from './audit-actions.js';
import type { AuditLog } from './audit-log.js';

/** Others' messages quote the request, and a job description can hold a password. */
const REASON_IS_KEPT: ReadonlySet<ErrorCode> = new Set([
  'unauthenticated',
  'forbidden',
  'not-found',
  'conflict',
  'limit-reached',
  'not-accepting',
  'no-space',
]);

interface AnyAction {
  readonly asked?: (...args: unknown[]) => Details;
  readonly done?: (result: unknown) => Details;
  readonly isQuiet?: boolean;
  readonly mayMiss?: boolean;
}

type AnyActions = Readonly<Record<string, AnyAction | undefined>>;

interface Origin {
  readonly face: 'rest' | 'cream' | 'arc' | 'host';
  readonly from?: string;
}

/** As the audited gate gives it. */
interface TracedCaller extends Caller {
  origin?: Origin;
}

/**
 * Gives each face a gate and services that write the audit log, so that no face has to remember it. What a service
 * calls on itself or on another is not recorded.
 */
export function auditor(parts: FaceParts, log: AuditLog): (face: Origin['face']) => FaceParts {
  const wrapped = Object.entries(ACTIONS).map(([name, actions]): [string, object] => [
    name,
    auditedService(name, parts.services[name as keyof typeof ACTIONS], actions as AnyActions, log),
  ]);
  const services = { ...parts.services, ...Object.fromEntries(wrapped) };
  return (face) => ({ ...parts, services, gate: auditedGate(parts.gate, face, log) });
}

/** Records whom the gate turns away, and notes where the others come from. */
function auditedGate(gate: Gate, face: Origin['face'], log: AuditLog): Gate {
  return observed(gate, (method) => {
    if (!['authenticate', 'redeem', 'admit', 'enter'].includes(method)) return undefined;
    return {
      done(caller, [request]) {
        if (method !== 'admit') return;
        (caller as TracedCaller).origin = { face, from: (request as Request).socket.remoteAddress };
      },
      failed(error, [asked, caller]) {
        const { socket, method: verb, originalUrl } = asked as Request;
        const { outcome, reason } = refusalOf(error);
        const dn = method === 'enter' ? (caller as Caller).identity.dn : undefined;
        const request = `${verb} ${originalUrl.replace(/\?.*/s, '')}`;
        log.record({ action: 'gate.admit', outcome, face, from: socket.remoteAddress, dn, request, reason });
      },
    };
  });
}

function auditedService(name: string, service: object, actions: AnyActions, log: AuditLog): object {
  return observed(service, (method) => {
    const [action, row] = [`${name}.${method}`, actions[method]];
    if (!row) return undefined;
    const record = (args: unknown[], outcome: string, details?: Details) => {
      const { origin, identity, account, isBrowser } = args[0] as TracedCaller;
      const [dn, fqan] = [identity.dn, identity.fqans[0]];
      const entry = {
        action,
        outcome,
        face: isBrowser ? 'portal' : origin?.face,
        from: origin?.from,
        dn,
        fqan,
        account,
      };
      log.record(Object.assign(entry, row.asked?.(...args.slice(1)), details));
    };
    return {
      done(result, args) {
        if (!row.isQuiet && !(row.mayMiss && result === undefined)) record(args, 'ok', row.done?.(result));
      },
      failed(error, args) {
        const { outcome, reason } = refusalOf(error);
        record(args, outcome, { reason });
      },
    };
  });
}

function refusalOf(error: unknown): { outcome: ErrorCode; reason?: string } {
  if (!(error instanceof CremaError)) return { outcome: 'internal' };
  return { outcome: error.code, reason: REASON_IS_KEPT.has(error.code) ? error.message : undefined };
}

interface Observer {
  readonly done: (result: unknown, args: unknown[]) => void;
  readonly failed: (error: unknown, args: unknown[]) => void;
}

type Method = (...args: unknown[]) => unknown;

/** `object`, with each call of a method seen by that method's observer, if it has one. */
function observed<T extends object>(object: T, observerOf: (method: string) => Observer | undefined): T {
  const methods = new Map<string | symbol, Method>();
  return new Proxy(object, {
    get(target, key) {
      const member: unknown = methods.get(key) ?? Reflect.get(target, key);
      if (typeof member !== 'function' || methods.has(key)) return member;
      const [method, observer] = [(member as Method).bind(target), observerOf(String(key))];
      methods.set(key, observer ? watched(method, observer) : method);
      return methods.get(key);
    },
  });
}

/** Sees how each call ends, whether it is synchronous or not, and leaves it so. */
function watched(method: Method, { done, failed }: Observer): Method {
  return (...args) => {
    const pass = (result: unknown) => (done(result, args), result);
    const fail = (error: unknown): never => {
      failed(error, args);
      throw error;
    };
    let result;
    try {
      result = method(...args);
    } catch (error) {
      return fail(error);
    }
    return result instanceof Promise ? result.then(pass, fail) : pass(result);
  };
}
