import { z } from 'zod';

/** A list, with a hint for one who wrote something else. Given to `z.array`, the hint would also be said of its length. */
export const listOf = <Item extends z.ZodType>(item: Item, hint: string) =>
  z.array(item, { error: ({ code }: { code: string }) => (code === 'invalid_type' ? hint : undefined) });
