// The frames that pages are made of.
import type { ComponentChildren } from 'preact';
import { useEffect, useId } from 'preact/hooks';

interface Frame {
  readonly title: string;
  readonly note?: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export function Page({ title, note, actions, children }: Frame) {
  useEffect(() => {
    document.title = `${title} · Crema`;
  }, [title]);
  return (
    <>
      <div class="page-head">
        <div>
          <h1>{title}</h1>
          {note && <p class="note">{note}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </>
  );
}

export function Card({ title, note, actions, children }: Frame) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <div class="card-head">
        <div>
          <h2 id={id}>{title}</h2>
          {note && <p class="note">{note}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

/** What is too large scrolls by itself, by keyboard too, and never the page. */
export const Scroller = ({ label, children }: { label: string; children: ComponentChildren }) => (
  <div class="scroller" role="group" aria-label={label} tabIndex={0}>
    {children}
  </div>
);

export const Code = ({ label, text }: { label: string; text: string }) => (
  <pre class="code" role="group" aria-label={label} tabIndex={0}>
    {text}
  </pre>
);

export const Empty = ({ title, children }: Pick<Frame, 'title' | 'children'>) => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);
