import type { z } from 'zod';
import { CremaError } from '../../base/errors.js';

export const bodyOf = ({ code, message }: CremaError) => ({ error: { code, message } });

export function parseInput<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues
    .slice(0, 10)
    .map(({ path, message }) => `${[what, ...path.map(String)].join('.')}: ${message.slice(0, 300)}`);
  const isTooBig = parsed.error.issues.some((issue) => issue.code === 'too_big' && issue.origin === 'array');
  throw new CremaError(isTooBig ? 'too-large' : 'invalid-input', issues.join('; '));
}
