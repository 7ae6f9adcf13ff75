import type { Site } from '../../ce-server/rest/schemas.js';
import { count } from '../format.js';
import { Legend, Meter, type Part } from '../ui/meter.js';

export type Stock = Site['cpus'];

export const modelName = ({ type, model }: { type: string; model: string | null }) =>
  model === null ? type : type === 'GPU' ? model : `${model} (${type})`;

export const partsOf = ({ used, free, down }: Stock): Part[] => [
  { tone: 'busy', label: 'used', value: used },
  { tone: 'good', label: 'free', value: free },
  { tone: 'bad', label: 'down', value: down },
];

/** One line of a queue's stock. */
export const StockLine = ({ name, stock }: { name: string; stock: Stock }) => (
  <div class="stock-line">
    <span>{name}</span>
    <Meter parts={partsOf(stock)} />
    <Legend of={partsOf(stock)} format={count} />
  </div>
);
