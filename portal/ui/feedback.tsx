// What a page says while it waits, and when something went wrong.
import type { ComponentChildren } from 'preact';
import type { Failure } from '../api/request.js';
import type { Resource } from '../api/use-resource.js';
import { sentence } from '../format.js';
import { Empty } from './layout.js';
import type { Tone } from './tone.js';

interface NoticeProps {
  readonly tone: Tone;
  readonly title?: string;
  readonly children?: ComponentChildren;
}

export const Notice = ({ tone, title, children }: NoticeProps) => (
  <div class="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
    {title && <strong>{title}</strong>}
    {children && <div>{children}</div>}
  </div>
);

export const Refusal = ({ title, failure }: { title?: string; failure?: Failure }) =>
  failure ? (
    <Notice tone="bad" title={title}>
      {sentence(failure.message)}
    </Notice>
  ) : null;

export const Loading = () => (
  <div class="loading" role="status">
    Loading…
  </div>
);

/** Shows a resource's data once there are any. */
export function Loaded<T>({ of, children }: { of: Resource<T>; children: (data: T) => ComponentChildren }) {
  const { data, failure, isStale, reload } = of;
  if (data === undefined && !failure) return <Loading />;
  // Of a CE that is away, the shell tells once for the whole page.
  const isTold = failure?.code === 'unreachable';
  if (isTold && data === undefined) return <Empty title="Waiting for the CE" />;
  return (
    <div class="stack" aria-busy={isStale}>
      {failure && !isTold && (
        <Notice
          tone="bad"
          title={data === undefined ? 'This could not be loaded' : 'This may be out of date'}
        >
          <p>{sentence(failure.message)}</p>
          <button onClick={reload}>Try again</button>
        </Notice>
      )}
      {data !== undefined && children(data)}
    </div>
  );
}
