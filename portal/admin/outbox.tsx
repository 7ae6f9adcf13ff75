import { useState } from 'preact/hooks';
import type { OutboxStatus, PublishRun } from '../../ce-server/rest/admin-schemas.js';
import { send } from '../api/request.js';
import { useAction } from '../api/use-action.js';
import { useResource } from '../api/use-resource.js';
import { counted, sentence } from '../format.js';
import { jobLink } from '../route.js';
import { Loaded, Notice, Refusal } from '../ui/feedback.js';
import { Facts, Time } from '../ui/figures.js';
import { Card, Empty } from '../ui/layout.js';
import { Table } from '../ui/table.js';

function Status({ outbox }: { outbox: OutboxStatus }) {
  const { destination, records, cloudMessages, oldestAt, lastSuccessAt, nextRunAt, lastError, held } = outbox;
  if (destination === null)
    return (
      <Empty title="This site sends nothing to APEL">
        Usage is recorded all the same. To publish it, set <code>accounting.publish</code> in crema.yaml.
      </Empty>
    );
  return (
    <>
      {lastError && (
        <Notice tone="bad" title="The last run failed">
          {sentence(lastError)}
        </Notice>
      )}
      <Facts
        of={{
          Waiting: counted(records, 'record'),
          'Cloud messages': cloudMessages > 0 && cloudMessages,
          Oldest: oldestAt && <Time at={oldestAt} />,
          'Last success': lastSuccessAt ? <Time at={lastSuccessAt} /> : 'Never',
          'Next run': nextRunAt && <Time at={nextRunAt} />,
          Destination: destination,
        }}
      />
      {held.length > 0 && (
        <Table
          label="Records that are held back"
          rows={held}
          first={5}
          columns={[
            { head: 'Held back', class: 'tight', cell: ({ job }) => <a href={jobLink(job)}>{job}</a> },
            { head: 'Why', cell: ({ reason }) => sentence(reason) },
          ]}
        />
      )}
    </>
  );
}

function RunResult({ run: { records, messages, failures, held, warnings } }: { run: PublishRun }) {
  const remarks = [...failures, ...held, ...warnings];
  const tone = remarks.length > 0 ? 'busy' : 'good';
  return (
    <Notice tone={tone} title={`Sent ${counted(records, 'record')} in ${counted(messages, 'message')}`}>
      {remarks.map((remark) => (
        <p key={remark}>{sentence(remark)}</p>
      ))}
    </Notice>
  );
}

export function Outbox() {
  const outbox = useResource<OutboxStatus>('/admin/outbox', {}, 15_000);
  const action = useAction();
  const [run, setRun] = useState<PublishRun>();
  const sendNow = () =>
    action.run(async () => {
      setRun(undefined);
      setRun(await send<PublishRun>('POST', '/admin/outbox/send'));
      outbox.reload();
    });
  return (
    <Card
      title="Accounting outbox"
      actions={
        outbox.data?.destination && (
          <button onClick={sendNow}>{action.isBusy ? 'Sending…' : 'Send now'}</button>
        )
      }
    >
      <Refusal failure={action.failure} />
      {run && <RunResult run={run} />}
      <Loaded of={outbox}>{(data) => <Status outbox={data} />}</Loaded>
    </Card>
  );
}
