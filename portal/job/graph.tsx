import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { JobNode } from '../../ce-server/rest/schemas.js';
import { count } from '../format.js';
import { lookOf } from '../jobs/states.js';
import { jobLink } from '../route.js';
import { Scroller } from '../ui/layout.js';
import { Meter } from '../ui/meter.js';
import { BOX, type Layout, layOut } from './graph-layout.js';

const TONES = ['good', 'bad', 'busy', 'wait', 'quiet'] as const;

function pathOf({ from, to, isLane }: Layout<JobNode>['links'][number]): string {
  const middle = (from.x + to.x) / 2 - 3;
  const end = isLane ? `h${BOX.width + 6}` : 'h5m-5 -4l5 4l-5 4';
  return `M${from.x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x - 6} ${to.y}${end}`;
}

function Box({ box: { x, y, nodes } }: { box: Layout<JobNode>['boxes'][number] }) {
  const [first] = nodes;
  if (!first) return null;
  const style = {
    left: `${x}px`,
    top: `${y - BOX.height / 2}px`,
    width: `${BOX.width}px`,
    height: `${BOX.height}px`,
  };
  if (nodes.length > 1) {
    const parts = TONES.map((tone) => ({
      tone,
      label: tone,
      value: nodes.filter((node) => lookOf(node).tone === tone).length,
    }));
    return (
      <div class="box many" style={style} title={`${first.name} to ${nodes.at(-1)?.name ?? ''}`}>
        <b class="clipped">
          {first.name} <small>+{count(nodes.length - 1)}</small>
        </b>
        <Meter parts={parts} />
      </div>
    );
  }
  const { label, tone } = lookOf(first);
  return (
    <a class="box" style={style} data-tone={tone} href={jobLink(first.id)} title={first.reason ?? first.name}>
      <b class="clipped">{first.name}</b> <small>{label}</small>
    </a>
  );
}

export function Graph({ nodes }: { nodes: readonly JobNode[] }) {
  const { width, height, boxes, links } = useMemo(() => layOut(nodes), [nodes]);
  const graph = useRef<HTMLDivElement>(null);
  // The first nodes of a tall graph are halfway down.
  useLayoutEffect(() => {
    const frame = graph.current?.parentElement;
    frame?.scrollTo(0, (frame.scrollHeight - frame.clientHeight) / 2);
  }, []);
  return (
    <Scroller label="The graph; the table below says what each node waits for">
      <div ref={graph} class="graph" style={{ width: `${width}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          <path d={links.map(pathOf).join('')} />
        </svg>
        {boxes.map((box) => (
          <Box key={box.nodes[0]?.name} box={box} />
        ))}
      </div>
    </Scroller>
  );
}
