import type { BanSet } from '../../security/ban-list.js';
import type { WorkflowSettings } from '../config/workflows.js';
import type { DiskSpace } from '../disk-space.js';
import { place, type PlacementParts } from '../jobs/placement.js';
import type { Intake } from '../policy/intake.js';
import type { Limits } from '../policy/limits.js';
import { pack } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import type { ScheduleRules } from './schedule.js';

export interface ScheduleRuleParts extends PlacementParts {
  readonly store: Store;
  readonly limits: Limits;
  readonly intake: Intake;
  readonly space: DiskSpace;
  readonly bans?: Pick<BanSet, 'has' | 'size'>;
}

/** A schedule can outlast the rules under which it was accepted, so each run is judged by the present ones. */
export function scheduleRules(parts: ScheduleRuleParts, settings: WorkflowSettings): ScheduleRules {
  const { store, limits, intake, space, bans } = parts;
  return {
    objectionTo(parent) {
      if (!settings.schedules) return 'the site turned schedules off';
      const { owner, dn } = parent;
      const fqan = bans?.size ? store.jobs.description(parent).fqan : undefined;
      return bans?.has({ owner, dn, fqans: fqan === undefined ? [] : [fqan] })
        ? 'the site banned its owner'
        : undefined;
    },
    admitRun(parent) {
      intake.require();
      space.require();
      // Its GPUs count from its start, and it waits for them.
      limits.require(parent, 0);
      const description = store.jobs.description(parent);
      const run = description.run ?? description;
      const { queue, resources } = place(
        parts,
        { vo: parent.vo ?? undefined },
        { spec: run.spec, locate: () => undefined },
        { queue: parent.queue },
        run.delegationId,
      );
      const packed = pack({ ...run, resources });
      limits.requirePossible(parent.dn, packed.gpus);
      return { ...packed, queue };
    },
  };
}
