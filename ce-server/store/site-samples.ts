import type { Database } from './database.js';

const FIGURES = ['running', 'waiting', 'gpusUsed', 'gpusFree', 'gpusDown'] as const;
export type Sample = Record<(typeof FIGURES)[number], number>;

/** A stretch of time at one resolution, in seconds. The queue '' is the whole site. */
interface Slot {
  readonly step: number;
  readonly at: number;
  readonly queue: string;
}

const each = (sql: (figure: string) => string) => FIGURES.map(sql).join(', ');

/** Sums of samples, so that a chart of any range reads one row for each of its points. */
export class SiteSamples {
  constructor(private readonly db: Database) {}

  add(slot: Slot, sample: Sample): void {
    const insert = `INSERT INTO site_samples VALUES (:step, :at, :queue, 1, ${each((name) => `:${name}`)})
      ON CONFLICT DO UPDATE SET samples = samples + 1, ${each((name) => `${name} = ${name} + :${name}`)}`;
    this.db.sql(insert).run({ ...slot, ...sample });
  }

  meanOf(slot: Slot): Sample | undefined {
    const select = `SELECT ${each((name) => `round(1.0 * ${name} / samples, 2) AS ${name}`)} FROM site_samples
      WHERE step = :step AND at = :at AND queue = :queue`;
    return this.db.sql<Sample>(select).get(slot);
  }

  removeBefore(step: number, at: number): void {
    this.db.sql('DELETE FROM site_samples WHERE step = ? AND at < ?').run(step, at);
  }
}
