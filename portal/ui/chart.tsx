import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { sum } from '../../base/sum.js';
import { amount } from '../format.js';
import { useStore } from '../store.js';
import { theme } from '../theme.js';
import { Legend } from './meter.js';
import type { Tone } from './tone.js';
import { useWidth } from './use-width.js';

export interface Series {
  readonly label: string;
  readonly tone: Tone;
  /** Null leaves a gap. */
  readonly values: readonly (number | null)[];
}

interface Props {
  readonly title: string;
  /** `lines` or stacked `areas` over Unix seconds, or stacked `bars` over 0, 1, 2… */
  readonly kind: 'lines' | 'areas' | 'bars';
  readonly x: readonly number[];
  readonly series: readonly Series[];
  /** A place on the x axis, as a tick and in full. */
  readonly tick: (x: number) => string;
  readonly name: (x: number) => string;
}

const HEIGHT = 210;
const FONT = '12px "Plex Sans", system-ui, sans-serif';
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power));

/** A canvas cannot read the style sheet's variables. */
function colourOf(element: HTMLElement, css: string): string {
  element.style.color = css;
  return getComputedStyle(element).color;
}

/** A value between two gaps has no line, as on a CE that has just started. */
const lonePoints: uPlot.Series.Points.Filter = ({ data }, index) => {
  const values = Array.from<number | null | undefined>(data[index] ?? []);
  const isKnown = (at: number) => typeof values[at] === 'number';
  return [...values.keys()].filter((at) => isKnown(at) && !isKnown(at - 1) && !isKnown(at + 1));
};

/** A stack is drawn as running sums, the tallest first. */
function dataOf({ kind, x, series }: Props): uPlot.AlignedData {
  const sums = (upTo: number) =>
    x.map((_, at) =>
      series[upTo]?.values[at] === null
        ? null
        : sum(series.slice(0, upTo + 1), ({ values }) => values[at] ?? 0),
    );
  const drawn = series.map(({ values }, index) => (kind === 'lines' ? [...values] : sums(index)));
  return [[...x], ...drawn.reverse()];
}

function optionsOf(element: HTMLElement, props: () => Props): uPlot.Options {
  const { kind, series } = props();
  const isBars = kind === 'bars';
  const line = colourOf(element, 'var(--line)');
  const axis = { stroke: colourOf(element, 'var(--muted)'), font: FONT, ticks: { show: false } };
  const drawn = series.map(({ tone }): uPlot.Series => {
    const colour = colourOf(element, `var(--${tone}-fill)`);
    if (isBars)
      return {
        fill: colour,
        width: 0,
        paths: uPlot.paths.bars?.({ size: [0.62, 56] }),
        points: { show: false },
      };
    const fill = colourOf(element, `color-mix(in srgb, ${colour} 30%, var(--card))`);
    const points = { show: false, filter: lonePoints, fill: colour, size: 6 };
    return kind === 'areas'
      ? { stroke: colour, fill, width: 1.5, points }
      : { stroke: colour, width: 2, points };
  });
  return {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [10, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, ...(isBars && { points: { show: false } }) },
    scales: {
      x: {
        time: !isBars,
        // Around a single value, uPlot's own `min` and `max` are far apart.
        range: (_, min, max) =>
          isBars ? [Math.min(...props().x) - 0.5, Math.max(...props().x) + 0.5] : [min, max],
      },
      y: { range: (_, __, max) => [0, max * 1.08 || 1] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: isBars ? 52 : 90,
        grid: { show: false },
        ...(isBars && { incrs: [1, 2, 3, 6, 12, 24, 60] }),
        values: (_, ticks) => ticks.map(props().tick),
      },
      {
        ...axis,
        size: (_, labels: string[] | null) =>
          16 + 7 * Math.max(1, ...(labels ?? []).map(({ length }) => length)),
        grid: { stroke: line, width: 1 },
        ...(!isBars && { incrs: WHOLE_STEPS }),
        values: (_, ticks) => ticks.map(amount),
      },
    ],
    series: [{}, ...drawn.reverse()],
  };
}

/** Its legend gives the values under the pointer, or else the last ones. A page must give them as a table too. */
export function Chart(props: Props) {
  const { title, x, series, name } = props;
  const { frame, width } = useWidth();
  const plot = useRef<uPlot | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const [pointed, setPointed] = useState<number | null>(null);
  const shade = useStore(theme);

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return undefined;
    const hooks = { setCursor: [({ cursor }: uPlot) => setPointed(cursor.idx ?? null)] };
    const options = { ...optionsOf(element, () => latest.current), hooks };
    const made = (plot.current = new uPlot(options, dataOf(latest.current), element));
    return () => made.destroy();
  }, [shade, width]);
  useLayoutEffect(() => plot.current?.setData(dataOf(props)), [x, series]);

  const at = pointed ?? series[0]?.values.findLastIndex((value) => value !== null) ?? 0;
  return (
    <div>
      <div class="chart-legend">
        <p>
          <b>{title}</b> <span class="note">{name(x[at] ?? 0)}</span>
        </p>
        <Legend of={series.map((one) => ({ ...one, value: one.values[at] ?? undefined }))} format={amount} />
      </div>
      <div
        class="chart"
        ref={frame}
        role="img"
        aria-label={`${title}, as a chart; the table below has the figures`}
      />
    </div>
  );
}
