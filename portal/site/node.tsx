// One worker node, in words and as a tile.
import { sum } from '../../base/sum.js';
import type { SiteNode } from '../../ce-server/rest/schemas.js';
import { counted } from '../format.js';
import { Meter } from '../ui/meter.js';
import type { Tone } from '../ui/tone.js';
import { modelName } from './stock.js';

const MAX_PIPS = 32;

export const modelsOf = ({ accelerators }: SiteNode) => accelerators.map(modelName).join(', ');
export const usesOf = ({ accelerators }: SiteNode) =>
  accelerators.map((each) => `${each.used} of ${each.total} ${modelName(each)}`);
export const describe = (node: SiteNode) =>
  `${node.name}: ${node.isUp ? '' : 'down, '}${[...usesOf(node), `${node.cpus.used} of ${node.cpus.total} CPUs`].join(', ')} used`;

export function loadOf({ isUp, cpus, accelerators }: SiteNode): Tone {
  if (!isUp) return 'bad';
  const stocks = accelerators.length > 0 ? accelerators : [cpus];
  if (cpus.used >= cpus.total || stocks.every(({ used, total }) => used >= total)) return 'busy';
  return stocks.some(({ used }) => used > 0) ? 'wait' : 'good';
}

/** A pip for each GPU, or a bar of the CPUs where there are none. */
export function Node({ node }: { node: SiteNode }) {
  const unused: Tone = node.isUp ? 'good' : 'bad';
  const stocks = node.accelerators.length > 0 ? node.accelerators : [node.cpus];
  const [used, total] = [sum(stocks, (stock) => stock.used), sum(stocks, (stock) => stock.total)];
  return (
    <li class="node" data-tone={node.isUp ? undefined : 'bad'} title={describe(node)}>
      <b class="clipped">{node.name}</b>
      <small class="clipped">{node.isUp ? modelsOf(node) || counted(node.cpus.total, 'CPU') : 'Down'}</small>
      <div role="img" aria-label={describe(node)}>
        {node.accelerators.length > 0 && total <= MAX_PIPS ? (
          <div class="pips">
            {Array.from({ length: total }, (_, index) => (
              <i key={index} data-tone={index < used ? 'busy' : unused} />
            ))}
          </div>
        ) : (
          <Meter
            parts={[
              { tone: 'busy', label: 'used', value: used },
              { tone: unused, label: 'unused', value: total - used },
            ]}
          />
        )}
      </div>
    </li>
  );
}
