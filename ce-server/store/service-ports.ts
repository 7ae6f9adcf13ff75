import type { Database } from './database.js';

/** The port of each attempt that is a service. No two have the same, even on different nodes. */
export class ServicePorts {
  constructor(private readonly db: Database) {}

  of(tag: string): number | undefined {
    return this.db.sql<{ port: number }>('SELECT port FROM service_ports WHERE tag = ?').get(tag)?.port;
  }

  all(): { tag: string; port: number }[] {
    return this.db.sql<{ tag: string; port: number }>('SELECT tag, port FROM service_ports').all();
  }

  add(tag: string, port: number): void {
    this.db.sql('INSERT INTO service_ports VALUES (?, ?)').run(port, tag);
  }

  remove(tag: string): void {
    this.db.sql('DELETE FROM service_ports WHERE tag = ?').run(tag);
  }
}
