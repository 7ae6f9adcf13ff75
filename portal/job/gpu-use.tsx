import type { JobDetails } from '../../ce-server/rest/schemas.js';
import { amount, duration, percent, size } from '../format.js';
import { isLive } from '../jobs/states.js';
import { Facts } from '../ui/figures.js';
import { Card } from '../ui/layout.js';
import { Meter } from '../ui/meter.js';

const JOULES_PER_WH = 3600;

export function GpuUse({ job }: { job: JobDetails }) {
  if (!job.gpuUse) {
    const isToCome = isLive(job) && !job.workflow && Boolean(job.asked.gpus);
    return isToCome ? <Card title="GPU use" note="Known once the job has ended" /> : null;
  }
  const {
    allocatedSeconds,
    measuredSeconds,
    busySeconds,
    efficiency,
    peakMemoryMiB,
    energyJoules,
    isPartial,
  } = job.gpuUse;
  return (
    <Card
      title="GPU use"
      note={isPartial && 'Some processes may have been missed, so these are lower bounds'}
    >
      {efficiency === undefined ? (
        <p class="note">How busy the GPUs were was not measured.</p>
      ) : (
        <div class="stack close">
          <p>
            <span class="figure">{percent(efficiency)}</span> <span class="note">busy</span>
          </p>
          <Meter parts={[{ tone: 'busy', label: 'busy', value: efficiency }]} whole={1} />
        </div>
      )}
      <Facts
        of={{
          Allocated: duration(allocatedSeconds),
          Measured:
            measuredSeconds !== undefined &&
            measuredSeconds !== allocatedSeconds &&
            duration(measuredSeconds),
          Busy: busySeconds !== undefined && duration(busySeconds),
          'Peak memory': peakMemoryMiB !== undefined && size(peakMemoryMiB * 2 ** 20),
          Energy: energyJoules !== undefined && `${amount(energyJoules / JOULES_PER_WH)} Wh`,
        }}
      />
    </Card>
  );
}
