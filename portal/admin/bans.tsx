import { useState } from 'preact/hooks';
import type { Ban } from '../../ce-server/rest/admin-schemas.js';
import { send } from '../api/request.js';
import { useAction } from '../api/use-action.js';
import { useResource } from '../api/use-resource.js';
import { personOf } from '../format.js';
import { Confirm } from '../ui/confirm.js';
import { Loaded, Refusal } from '../ui/feedback.js';
import { Time } from '../ui/figures.js';
import { Card, Empty } from '../ui/layout.js';
import { Table } from '../ui/table.js';

const BANS = '/admin/bans';

function BanTable({ bans, onLift }: { bans: readonly Ban[]; onLift: (id: number) => void }) {
  if (bans.length === 0) return <Empty title="Nobody is banned" />;
  const lift = ({ id, name }: Ban) =>
    id === null ? (
      <span class="note">In the ban file</span>
    ) : (
      <button aria-label={`Lift the ban on ${name}`} onClick={() => onLift(id)}>
        Lift
      </button>
    );
  const who = ({ name, reason }: Ban) => (
    <>
      {name}
      <p class="note">{reason}</p>
    </>
  );
  return (
    <Table
      label="Bans in force"
      rows={bans}
      keyOf={({ id, by }) => String(id ?? by)}
      first={20}
      columns={[
        { head: 'Banned', cell: who },
        { head: 'By', class: 'extra', cell: ({ by }) => <span title={by}>{personOf(by)}</span> },
        { head: 'Since', class: 'tight extra', cell: ({ at }) => at && <Time at={at} /> },
        { head: 'Action', class: 'number', cell: lift },
      ]}
    />
  );
}

export function Bans() {
  const list = useResource<{ bans: Ban[] }>(BANS, {}, 30_000);
  const action = useAction();
  const [name, setName] = useState('');
  const [reason, setReason] = useState('');

  const ban = () =>
    action.run(async () => {
      await send('POST', BANS, { body: { name: name.trim(), reason: reason.trim() || undefined } });
      setName('');
      setReason('');
      list.reload();
    });
  const lift = (id: number) => action.run(() => send('DELETE', `${BANS}/${id}`).then(list.reload));

  return (
    <Card title="Bans" note="A DN, a /VO, an FQAN, or a token's ISSUER,SUBJECT; * stands for any text">
      <div class="filters">
        <label class="grow">
          Whom
          <input
            value={name}
            spellcheck={false}
            autocapitalize="off"
            onInput={(event) => setName(event.currentTarget.value)}
          />
        </label>
        <label class="grow">
          Reason
          <input value={reason} maxLength={1024} onInput={(event) => setReason(event.currentTarget.value)} />
        </label>
        <Confirm label="Ban" question={`Ban ${name}?`} isDisabled={!name.trim()} onConfirm={ban}>
          Whoever matches is refused from now on, and their jobs that have not started are cancelled.
        </Confirm>
      </div>
      <Refusal failure={action.failure} />
      <Loaded of={list}>{({ bans }) => <BanTable bans={bans} onLift={lift} />}</Loaded>
    </Card>
  );
}
