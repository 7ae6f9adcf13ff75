export function sum(amounts: Iterable<number>): number;
export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number): number;
export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number = Number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}
