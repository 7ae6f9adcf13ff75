import { useLayoutEffect, useState } from 'preact/hooks';

/** Takes the files that are dropped anywhere, which the browser would open. Tells whether some are being dragged. */
export function useDrop(onDrop: (files: File[], target: EventTarget | null) => void): boolean {
  const [isOver, setOver] = useState(false);
  useLayoutEffect(() => {
    const left = new AbortController();
    function follow(event: DragEvent) {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setOver(event.type === 'dragover');
      if (event.type === 'drop') onDrop(Array.from(event.dataTransfer.files), event.target);
    }
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      addEventListener(type, follow, { signal: left.signal });
    return () => left.abort();
  }, [onDrop]);
  return isOver;
}
