import { hasAccountingMode } from '../../accelerators/mig.js';
import type { AcceleratorModel } from '../../accelerators/model.js';
import { modelsCalled } from '../../accelerators/names.js';
import { sum } from '../../base/sum.js';
import type { DeviceUse } from '../record.js';
import type { Reading } from './card.js';

/** More than any card has. */
const [MAX_WATTS, MAX_MEMORY_MIB] = [2000, 1024 * 1024];

export interface Measured {
  readonly source: DeviceUse['source'];
  readonly cards: readonly Reading[];
}

/** Devices of one model that an attempt held. */
export interface Held {
  readonly model: AcceleratorModel;
  readonly count: number;
}

/** The use of `held`, which is one of `all` that the attempt held. It is never more than those devices could give. */
export function useOf(
  held: Held,
  all: readonly Held[],
  { source, cards }: Measured,
  wallSeconds: number,
): DeviceUse | undefined {
  const candidates = all.filter(({ model }) => hasAccountingMode(model));
  const heldAs = ({ model: name }: Reading) =>
    candidates.length === 1
      ? candidates[0]
      : candidates.find(({ model }) => modelsCalled(model.name ?? '', [{ type: 'GPU', name }]).length > 0);
  const own = cards
    .filter((card) => card.busySeconds !== undefined && heldAs(card) === held)
    .slice(0, held.count);
  if (own.length === 0 || wallSeconds === 0) return undefined;

  const total = (figure: 'busySeconds' | 'energyJoules', most: number) =>
    sum(own, (card) => Math.min(card[figure] ?? NaN, most));
  const peak = Math.max(...own.map((card) => card.peakMemoryMiB ?? 0));
  // The catalogue has the memory of a card's smallest form, and the largest has twice that.
  const mostMemory = 2 * (held.model.memoryMiB ?? MAX_MEMORY_MIB / 2);
  return {
    source,
    devices: own.length,
    busySeconds: Math.round(total('busySeconds', wallSeconds) * 1000) / 1000,
    peakMemoryMiB: Math.round(Math.min(peak, mostMemory)) || undefined,
    energyJoules: Math.round(total('energyJoules', MAX_WATTS * wallSeconds)) || undefined,
    isPartial: own.some((card) => card.isPartial) || undefined,
  };
}
