export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;

export const DAY_SECONDS = 86_400;
export const DAY_MS = 1000 * DAY_SECONDS;

/** Milliseconds since the epoch as whole Unix seconds. */
export function toSeconds(ms: number): number {
  return Math.floor(ms / 1000);
}

/** `1536` is `1.5 KiB`. */
export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / KiB ** power).toFixed(1))} ${units[power] ?? ''}`;
}
