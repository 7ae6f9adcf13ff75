import { z } from 'zod';

export const containersSchema = z.strictObject({}).optional();
