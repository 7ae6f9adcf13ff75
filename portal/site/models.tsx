import type { Site } from '../../ce-server/rest/schemas.js';
import { count, size } from '../format.js';
import { Legend, Meter } from '../ui/meter.js';
import { modelName, partsOf, type Stock } from './stock.js';

const Model = ({ name, note, stock }: { name: string; note?: string; stock: Stock }) => (
  <li class="card model">
    <div class="row spread">
      <h2>{name}</h2>
      <span class="note">{note}</span>
    </div>
    <p data-tone="good">
      <span class="figure">{count(stock.free)}</span> <span class="note">free of {count(stock.total)}</span>
    </p>
    <Meter parts={partsOf(stock)} />
    <Legend of={partsOf(stock).filter(({ label }) => label !== 'free')} format={count} />
  </li>
);

export const Models = ({ capacity }: { capacity: Pick<Site, 'accelerators' | 'cpus'> }) => (
  <ul class="models" aria-label="What the site has">
    {capacity.accelerators.map((each) => (
      <Model
        key={modelName(each)}
        name={modelName(each)}
        note={each.memoryMiB === null ? undefined : size(each.memoryMiB * 2 ** 20)}
        stock={each}
      />
    ))}
    <Model name="CPUs" stock={capacity.cpus} />
  </ul>
);
