import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

/** Its content is made only once it is opened. */
export function Disclosure({ label, children }: { label: string; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{label}</summary>
      {isOpen && children}
    </details>
  );
}
