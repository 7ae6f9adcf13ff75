import { setFilter } from '../ui/filters.js';
import { Card, Code, Empty } from '../ui/layout.js';

export function Script({ isShown, text }: { isShown: boolean; text?: string | null }) {
  const toggle = (
    <button aria-expanded={isShown} onClick={() => setFilter('script', isShown ? '' : 'yes', 'replace')}>
      {isShown ? 'Hide' : 'Show'} the script
    </button>
  );
  return (
    <Card title="Batch script" note="What the batch system would get" actions={toggle}>
      {isShown &&
        (text ? (
          <Code label="The batch script" text={text} />
        ) : (
          <Empty title="It appears once the job is valid" />
        ))}
    </Card>
  );
}
