// The processes of local jobs. Each job is one session, led by `supervisor.sh`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../base/errors.js';
import type { AdapterContext } from '../adapter.js';
import { outputOf } from '../replies.js';
import { placeOf } from '../wrapper/place.js';
import type { LocalJob, Session } from './queue.js';

const SUPERVISOR = [
  '/bin/sh',
  '-c',
  readFileSync(new URL('supervisor.sh', import.meta.url), 'utf8'),
  'crema-job',
] as const;

/** Between TERM and KILL. */
export const GRACE_SECONDS = 5;

function birthOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, startTicks] = [fields[0], fields[19]];
    return state === 'Z' ? 'dead' : startTicks;
  } catch {
    return undefined;
  }
}

/** `replaced`: the pid is now another process's, and must not be signalled. */
export function leaderState({ pid, birth }: Session): 'alive' | 'dead' | 'replaced' {
  const current = birthOf(pid);
  if (current === 'dead') return 'dead';
  if (current !== undefined) return current === birth ? 'alive' : 'replaced';
  try {
    process.kill(pid, 0);
    return 'alive';
  } catch (error) {
    return codeOf(error) === 'EPERM' ? 'alive' : 'dead';
  }
}

export class Sessions {
  constructor(private readonly context: AdapterContext) {}

  /** Safe to repeat after a crash: a job that was started already is found by its pid file. */
  async start(job: LocalJob): Promise<Session> {
    const { value: pid } = await this.context.accounts.call(job.account, 'detach', {
      argv: [...SUPERVISOR, 'run', job.folder, String(job.wallSeconds ?? 0), String(GRACE_SECONDS)],
      env: {
        PATH: this.context.runner.env.PATH ?? '/usr/bin:/bin',
        CREMA_LOCAL_JOB_ID: String(job.id),
        CUDA_VISIBLE_DEVICES: job.devices.map(({ id }) => id).join(','),
      },
      pidFile: join(job.folder, `local.${job.id}.pid`),
    });
    return { pid, birth: birthOf(pid) };
  }

  async signal(
    { account, session }: LocalJob,
    ...signals: ('TERM' | 'KILL' | 'STOP' | 'CONT')[]
  ): Promise<void> {
    if (session === undefined || leaderState(session) === 'replaced') return;
    const argv = [...SUPERVISOR, 'signal', String(session.pid), ...signals] as const;
    outputOf('kill', await this.context.runner.runAs(account, { argv }));
  }

  /** What the supervisor left, unless it was killed. The job could have written it instead. */
  async readExit({ account, folder }: LocalJob): Promise<{ status: number; endTime: number } | undefined> {
    const file = { ...placeOf(folder, 'local.exit'), offset: 0, length: 100 };
    const reply = await this.context.accounts.call(account, 'read', file).catch(() => undefined);
    const match = /^(\d+) (\d+)$/m.exec(reply?.data.toString() ?? '');
    return match ? { status: Number(match[1]), endTime: Number(match[2]) } : undefined;
  }
}
