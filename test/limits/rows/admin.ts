import { Database } from '../../../ce-server/store/database.js';
import { ACCEPTED, many } from '../rig.js';

async function ban({ ce }, json) {
  const { status, text } = await ce.http('POST', '/admin/bans', { user: 'ada', json });
  return status === 201 ? ACCEPTED : `${status} ${text}`;
}

export const ADMINISTRATION = [
  {
    what: 'A name to ban',
    most: 8192,
    unit: 'characters',
    past: '`invalid-input`',
    refusal: /^400 .*body.name.*8192/,
    attempt: (n, rig) => ban(rig, { name: '/'.padEnd(n, 'x') }),
  },
  {
    what: "A ban's reason",
    most: 1024,
    unit: 'characters',
    past: '`invalid-input`',
    refusal: /^400 .*body.reason.*1024/,
    attempt: (n, rig) => ban(rig, { name: '/other', reason: 'x'.repeat(n) }),
  },
  {
    what: "Bans, besides the ban file's",
    most: 10_000,
    past: '`too-large`',
    refusal: /^413 .*limit is 10000 bans/,
    config: {},
    async attempt(n, rig) {
      const db = Database.openToWrite(rig.ce.stateDir);
      const add = db.sql("INSERT OR IGNORE INTO bans (name, author, at) VALUES (?, 'test', 0)");
      await db.write(() => many(n - 1, (index) => add.run(`/vo${index + 1}`)));
      db.close();
      return ban(rig, { name: `/vo${n}` });
    },
  },
];
