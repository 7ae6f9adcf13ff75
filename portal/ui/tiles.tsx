import { useMemo, useState } from 'preact/hooks';
import type { Tone } from './tone.js';
import { useWidth } from './use-width.js';

interface Props<Item> {
  /** What a reader who cannot see it is told. The page lists the items too. */
  readonly label: string;
  readonly items: readonly Item[];
  readonly toneOf: (item: Item) => Tone;
  readonly describe: (item: Item) => string;
  readonly onPick: (item: Item) => void;
}

const WANTED_HEIGHT = 260;

/** A square for each of many thousand items, drawn as one path for each colour. */
export function Tiles<Item>({ label, items, toneOf, describe, onPick }: Props<Item>) {
  const { frame, width } = useWidth();
  const [pointed, setPointed] = useState<Item>();
  const pitch = Math.min(26, Math.max(4, Math.floor(Math.sqrt((width * WANTED_HEIGHT) / items.length))));
  const across = Math.max(1, Math.floor(width / pitch));

  const paths = useMemo(() => {
    const side = pitch - Math.ceil(pitch / 8);
    const byTone = new Map<Tone, string>();
    for (const [index, item] of items.entries()) {
      const square = `M${(index % across) * pitch} ${Math.floor(index / across) * pitch}h${side}v${side}h-${side}z`;
      byTone.set(toneOf(item), (byTone.get(toneOf(item)) ?? '') + square);
    }
    return [...byTone];
  }, [items, pitch, across]);

  function itemAt({ clientX, clientY }: MouseEvent) {
    const { left = 0, top = 0 } = frame.current?.getBoundingClientRect() ?? {};
    const [column, row] = [Math.floor((clientX - left) / pitch), Math.floor((clientY - top) / pitch)];
    return column < across ? items[row * across + column] : undefined;
  }

  return (
    <div class="tiles" ref={frame}>
      <svg
        role="img"
        aria-label={label}
        width={across * pitch}
        height={width && Math.ceil(items.length / across) * pitch}
        onPointerMove={(event) => setPointed(itemAt(event))}
        onPointerLeave={() => setPointed(undefined)}
        onClick={(event) => {
          const item = itemAt(event);
          if (item) onPick(item);
        }}
      >
        {paths.map(([tone, path]) => (
          <path key={tone} data-tone={tone} d={path} />
        ))}
      </svg>
      <p class="note clipped">{pointed ? describe(pointed) : label}</p>
    </div>
  );
}
