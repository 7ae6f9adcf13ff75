import { obstacleOf } from '../../accounting/publish/publish.js';
import { CremaError } from '../../base/errors.js';
import { isoOrNull, isoTime } from '../../base/iso-time.js';
import type { PublishSchedule } from '../apel/schedule.js';
import type { PublishSettings } from '../apel/settings.js';
import type { Caller } from '../gate.js';
import { requireAdmin } from '../jobs/access.js';
import type { OutboxStatus, PublishRun } from '../rest/admin-schemas.js';
import type { Run, StoredOutbox } from '../store/outbox.js';

interface Parts {
  readonly stored: StoredOutbox;
  readonly schedule: PublishSchedule;
  readonly publishing?: PublishSettings;
}

const MAX_HELD = 100;

const runView = (run: Run): PublishRun => ({ ...run, at: isoTime(run.at) });

/** What APEL is still owed, for administrators and for monitoring. */
export class OutboxService {
  constructor(private readonly parts: Parts) {}

  /** Nothing at a site that does not publish. */
  summary() {
    const { stored, publishing } = this.parts;
    return publishing && { ...stored.backlog(), ...stored.runs() };
  }

  status(caller: Caller): OutboxStatus {
    requireAdmin(caller, 'read', 'see the outbox');
    const { stored, schedule, publishing } = this.parts;
    const { records = 0, cloudMessages = 0, oldestEndTime, last, lastSuccessAt } = this.summary() ?? {};
    const held = (publishing ? stored.dueAgain(0, MAX_HELD) : []).flatMap(({ record }) => {
      const reason = publishing && obstacleOf(record, publishing);
      return reason
        ? { record: record.id, job: record.jobId, endedAt: isoTime(record.endTime * 1000), reason }
        : [];
    });
    return {
      destination: publishing?.ams?.host ?? publishing?.spool ?? null,
      records,
      cloudMessages,
      oldestAt: isoOrNull(oldestEndTime && oldestEndTime * 1000),
      held,
      lastRun: last ? runView(last) : null,
      lastSuccessAt: isoOrNull(lastSuccessAt),
      lastError: last?.failures.join('; ') || null,
      nextRunAt: isoOrNull(schedule.nextRunAt),
    };
  }

  async send(caller: Caller): Promise<PublishRun> {
    requireAdmin(caller, 'modify', 'send the outbox');
    if (this.parts.publishing) return runView(await this.parts.schedule.publishNow());
    throw new CremaError(
      'conflict',
      'there is nowhere to publish to: set accounting.publish.spool or accounting.publish.ams.host',
    );
  }
}
