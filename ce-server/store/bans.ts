import type { Database } from './database.js';

export interface StoredBan {
  /** Never used again. */
  readonly id: number;
  readonly name: string;
  readonly reason: string | null;
  readonly author: string;
  readonly at: number;
}

export class StoredBans {
  constructor(private readonly db: Database) {}

  /** Newest first. */
  all(): StoredBan[] {
    return this.db.sql<StoredBan>('SELECT * FROM bans ORDER BY id DESC').all();
  }

  count(): number {
    return this.db.sql<number>('SELECT count(*) FROM bans').pluck().get() ?? 0;
  }

  /** A name that is banned already keeps its ban, which takes the new reason if there is one. */
  add(ban: Omit<StoredBan, 'id'>): StoredBan {
    const insert = `INSERT INTO bans (name, reason, author, at) VALUES (:name, :reason, :author, :at)
      ON CONFLICT (name) DO UPDATE SET reason = coalesce(excluded.reason, reason) RETURNING *`;
    return this.db.sql<StoredBan>(insert).get(ban) as StoredBan;
  }

  remove(id: number): StoredBan | undefined {
    return this.db.sql<StoredBan>('DELETE FROM bans WHERE id = ? RETURNING *').get(id);
  }
}
