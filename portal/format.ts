// Figures, times and messages, in the reader's locale and time zone.

/** For what was not measured, or does not apply. It is never shown as zero. */
const NONE = '–';

const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 2 });
const share = new Intl.NumberFormat(undefined, { style: 'percent' });
const instant = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const count = (value: number) => whole.format(value);
export const amount = (value?: number) =>
  value === undefined ? NONE : (value < 10 ? rough : whole).format(value);
export const percent = (value?: number) => (value === undefined ? NONE : share.format(value));
export const counted = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const dateTime = (time: string | number) => instant.format(new Date(time));

const SIZES = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
export function size(bytes: number): string {
  const power = Math.min(SIZES.length - 1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${amount(bytes / 1024 ** power)} ${SIZES[power] ?? ''}`;
}

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
  ['s', 1],
] as const;

/** In its largest units: `2 h 5 min`. */
export function duration(seconds: number, units = 2): string {
  let left = Math.max(0, Math.round(seconds));
  const parts = UNITS.filter(([, length]) => length <= left)
    .slice(0, units)
    .flatMap(([unit, length]) => {
      const value = Math.floor(left / length);
      left %= length;
      return value > 0 ? [`${value} ${unit}`] : [];
    });
  return parts.join(' ') || '0 s';
}

export const secondsBetween = (from: string, to?: string | null) =>
  ((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000;

export function relative(time: string): string {
  const seconds = secondsBetween(time);
  if (Math.abs(seconds) < 10) return 'just now';
  return seconds > 0 ? `${duration(seconds, 1)} ago` : `in ${duration(-seconds, 1)}`;
}

/** Of a DN's common names, which may be a login and a number too, the longest with a letter; else the name as it is. */
export function personOf(dn: string): string {
  const names = dn.split(/\/(?=[\w.]+=)/).flatMap((part) => /^CN=(.*\p{L}.*)/u.exec(part)?.[1] ?? []);
  return names.sort((a, b) => b.length - a.length)[0] ?? dn;
}

/** The CE gives a cause for each queue that cannot take a job, all on one line. */
const NEXT_CAUSE = /(?<=\.) (?=Queue |\w+ [^;]{1,200} is not offered by )/;

/** A message of the CE's, with capitals and local times. A name, a path or a command that failed keeps its case. */
export const sentence = (message: string) =>
  message
    .split(NEXT_CAUSE)
    .map((cause) => cause.replace(/^[a-z](?=[a-z]* (?!failed))/, (letter) => letter.toUpperCase()))
    .join('\n')
    .replace(/(?<= )\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => (Date.parse(time) ? dateTime(time) : time));
